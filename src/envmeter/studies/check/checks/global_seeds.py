"""Checks that the environment does not seed a generator that the whole process shares."""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from envmeter.model import codes
from envmeter.play import generators
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import ON_A_SERVER, Result, Results

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext


@dataclass(frozen=True)
class Reseeded:
    """The global generators that the environment seeds, by when it does."""

    at_seeded_reset: list[str]
    later: list[str]


def run(context: "CheckContext") -> Results:
    if context.is_served:
        return {"globals": ON_A_SERVER}
    if context.discovery.identity.seeds_globals:
        return {"globals": Result(skipped="that is how its library seeds", applies=False)}
    if not (used := context.first_play.used_generators):
        return {"globals": Result()}
    with context.fresh() as worker:
        reseeded = worker.call(find_reseeded, used, context.replay().length)
    names, when = reseeded.later, "during play or at a reset without a seed"
    if not names:
        names, when = reseeded.at_seeded_reset, "when reset is given a seed"
    evidence = f"It seeds the global generator of {' and '.join(names)} {when}."
    fault = Result(codes.GLOBAL_SEED, evidence, harmless=not reseeded.later)
    return {"globals": fault if names else Result()}


def find_reseeded(probe: CheckProbe, names: list[str], length: int) -> Reseeded:
    """Find the generators that end in one state, whatever state they were in before."""
    first = next(probe.episodes())

    def states(own_seed: int) -> list[dict[str, str]]:
        generators.seed_globals(names, own_seed)
        timesteps = probe.loop.timesteps([first, first._replace(seed=None)])
        next(timesteps)
        after_seeded_reset = generators.global_states()
        generators.seed_globals(names, own_seed)
        for _ in islice(timesteps, length):
            pass
        return [after_seeded_reset, generators.global_states()]

    pairs = zip(states(1), states(2), strict=True)
    return Reseeded(*([name for name in names if a[name] == b[name]] for a, b in pairs))
