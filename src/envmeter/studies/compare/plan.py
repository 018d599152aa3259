"""From the options of `compare` to pairs of cases that take turns."""

from dataclasses import dataclass, field, replace

from envmeter.adapters.catalog import BACKENDS
from envmeter.engine import nodes
from envmeter.engine.checkout import Checkout
from envmeter.engine.context import Run
from envmeter.engine.discovery.plan import Discovery
from envmeter.engine.timing import sweep
from envmeter.engine.timing.rounds import Rounds
from envmeter.errors import UsageError
from envmeter.model.case import Case, Target
from envmeter.model.codec import Json
from envmeter.studies import options
from envmeter.studies.throughput import plan as throughput

SIDES = ("base", "new")
CHECKOUT = "checkout"

# Two processes of the same code differ by a little for as long as they live. So precision comes
# from many short rounds, not from long ones.
ROUNDS = 16
FEWEST_ROUNDS = 8
DURATION_S = 0.12
SLICE_S = 0.005
BUDGET_S = 60


@dataclass(frozen=True, kw_only=True)
class Settings(throughput.Settings):
    new: str | None = None
    base_arg: dict[str, Json] = field(default_factory=dict)
    new_arg: dict[str, Json] = field(default_factory=dict)
    base_python: str | None = None
    new_python: str | None = None
    base_backend: str | None = None
    new_backend: str | None = None
    against: str | None = None
    threshold: float = 3.0
    gate: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.new and self.against:
            raise UsageError("--against takes one target, which it measures at two commits.")
        apart = self.new or self.against or self.base_backend or self.new_backend
        if not apart and self.side("base") == self.side("new"):
            raise UsageError(
                "There is only one side. Name a second target, or give --against, --new-arg, "
                "--new-backend or --new-python; --preset gives EnvPool's tables."
            )
        on_ray = "ray" in (self.base_backend, self.new_backend, *(self.backend or ()))
        if on_ray and (self.against or self.base_python or self.new_python):
            raise UsageError(
                "A cluster has one interpreter and one copy of the code, so the ray backend cannot "
                "tell such sides apart. Use --backend processes."
            )
        if self.rounds == 1:
            raise UsageError(
                "One round gives no interval, and so no verdict: use --rounds 2 or more."
            )

    def side(self, name: str) -> Target:
        return Target(
            (self.new if name == "new" else None) or self.target,
            self.env_arg | getattr(self, f"{name}_arg"),
            getattr(self, f"{name}_python") or self.python,
            self.adapter,
        )


CHECKS: dict[str, options.Check] = {
    **throughput.CHECKS,
    **dict.fromkeys(("base_arg", "new_arg"), options.arguments),
    **dict.fromkeys(("base_python", "new_python"), options.CHECKS["python"]),
    **dict.fromkeys(("base_backend", "new_backend"), lambda n, v: options.choice(n, v, BACKENDS)),
    "against": options.text,
    "threshold": lambda name, value: options.positive(name, value, most=99),
    "gate": options.switch,
}


def conduct(run: Run, settings: Settings) -> None:
    subjects = {
        side: Case(settings.side(side), options=settings.case_options("loop"), side=side)
        for side in SIDES
    }
    checkout = None if settings.against is None else Checkout(settings.against, run.host.folder)
    surveys: dict[str | None, Discovery] = {}
    for side in reversed(SIDES):  # What the working tree imports shows where to look in a commit.
        if checkout:
            subjects[side] = checkout.aim(subjects[side], surveys.get("new"))
        own = getattr(settings, f"{side}_backend")
        backends = [own] if own else settings.backend or ["loop"]
        found = throughput.look_at(run, subjects[side], settings, backends)
        if found is None:
            return
        surveys[side] = found
    if checkout:
        run.add(CHECKOUT, subjects["base"], checkout.prove(surveys["base"], surveys["new"]))

    cases = _paired_cases(run, subjects, surveys, settings)
    cases = _whole_pairs([c for c in cases if throughput.admit(run, c, surveys[c.side])])
    pace = throughput.pace_for(run, cases, surveys, settings, DURATION_S)
    pace = replace(pace, shortest_slice_s=SLICE_S, pin=True, latencies=False)
    starting_s = sum(surveys[case.side].building_s for case in cases) / run.cores
    round_s = starting_s + len(cases) * (pace.duration or DURATION_S)
    rounds = settings.rounds or max(FEWEST_ROUNDS, min(ROUNDS, int(BUDGET_S / (round_s or 1))))
    with nodes.cluster(run, throughput.ray_address(cases, settings), subjects["new"]) as cluster:
        Rounds(run, surveys, pace, settings.seed, cluster).play(cases, rounds, _whole_pairs)


def _paired_cases(
    run: Run, subjects: dict[str, Case], surveys: dict[str | None, Discovery], settings: Settings
) -> list[Case]:
    """Each case has, among its options, the numbers of the pairs that it is part of."""
    pairs: list[list[Case]] = []
    for shared in settings.backend or [""]:
        backends = {
            side: getattr(settings, f"{side}_backend") or shared or surveys[side].plainest_backend
            for side in SIDES
        }
        for workers, envs in _sizes(run, backends, surveys, settings):
            pair = [
                throughput.case_of(
                    subjects[side], surveys[side], settings, name, *_fit(name, workers, envs)
                )
                for side, name in backends.items()
            ]
            pairs += [pair] * (pair not in pairs)
    throughput.check_count(2 * len(pairs))
    cases = [case for pair in pairs for case in pair]
    return [
        replace(
            case, options={**case.options, "pairs": [n for n, p in enumerate(pairs) if case in p]}
        )
        for at, case in enumerate(cases)
        if case not in cases[:at]
    ]


def _sizes(
    run: Run, backends: dict[str, str], surveys: dict[str | None, Discovery], settings: Settings
) -> list[tuple[int, int]]:
    """Both sides get the same sizes. What the user left open gets one size, not a sweep."""
    usual = [
        sweep.sizes(name, surveys[side], run.cores, None, settings.envs_of(name))[0]
        for side, name in backends.items()
    ]
    workers = settings.workers or [max(size[0] for size in usual)]
    envs = settings.envs or [max(size[1] for size in usual)]
    return [(count, size) for count in workers for size in envs]


def _fit(backend: str, workers: int, envs: int) -> tuple[int, int]:
    return (
        1 if BACKENDS[backend].lanes == "one" else workers,
        1 if backend in ("loop", "sessions") else envs,
    )


def _whole_pairs(cases: list[Case]) -> list[Case]:
    """There is no point in timing a case whose counterparts are all out."""
    present = [number for case in cases for number in case.options["pairs"]]
    return [case for case in cases if any(present.count(n) == 2 for n in case.options["pairs"])]
