"""The options of `diff`: their flags, help, defaults and validation."""

from dataclasses import replace
from typing import Annotated

from annotated_types import Interval

from envmeter.backends.registry import BACKENDS
from envmeter.engine.equivalence.results import Tolerance
from envmeter.engine.sides import SIDES, SideOptions
from envmeter.errors import UsageError
from envmeter.model import Case
from envmeter.options import Syntax, option
from envmeter.options.shared import IGNORE
from envmeter.options.types import Envs, Fields

MOST_EPISODES = 1_000_000
Episodes = Annotated[int, Interval(ge=1, le=MOST_EPISODES)]
Error = Annotated[float, Interval(ge=0, le=1e12), Syntax("X")]
Share = Annotated[float, Interval(gt=0, le=100), Syntax("SHARE")]
Keys = Annotated[tuple[str, ...], Syntax("KEYS")]
_DEFAULT = Tolerance()


class Options(SideOptions):
    """BASE and NEW are targets or golden files. One target is enough if an option sets the sides
    apart. With one side alone, the record is its golden file.

    \b
    Examples:
      envmeter diff my_env:MyEnv --against main
      envmeter diff CartPole-v1 envpool:CartPole-v1
      envmeter diff my_env:MyEnv -o golden.jsonl
      envmeter diff golden.jsonl my_env:MyEnv
    """

    episodes: Episodes | None = option("The episodes of each side.  [default: the least evidence]")
    rtol: Error = option("The relative error that is still close.", _DEFAULT.rtol)
    atol: Error = option("The absolute error that is still close.", _DEFAULT.atol)
    margin: Share = option(
        "The shift that is still equivalent, as a share of the spread between episodes.",
        _DEFAULT.margin,
    )
    info: Keys | None = option("Also compare these keys of info.")
    ignore: Fields | None = option(IGNORE)
    envs: Envs = option("The size of a side that is a vector.", 1)

    def check(self) -> None:
        super().check()
        if not self.target:
            raise UsageError("Name what to compare: two targets, or one and --against REF.")
        for side in SIDES:
            backend = getattr(self, f"{side}_backend")
            if backend and (BACKENDS[backend].independent or backend == "envpool-async"):
                raise UsageError(
                    f"The backend {backend} has no order of steps to replay. Use loop, sync, "
                    "async, shared, native or envpool."
                )
            own = any(getattr(self, f"{side}_{name}") for name in ("arg", "python", "backend"))
            if self.is_golden(side) and (own or self.against or not self.new):
                raise UsageError(
                    "A golden file is a side as it was stored: name a target beside it, and give "
                    "options to that side only."
                )

    def is_golden(self, side: str) -> bool:
        return self.side(side).address.lower().endswith(".jsonl")

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.rtol, self.atol, self.margin)

    @property
    def cases(self) -> list[Case]:
        """The sides that are played. A comparison sets its own number of episodes."""
        play = replace(self.play, episodes=None)
        sides = SIDES if self.has_two_sides else SIDES[:1]
        live = (side for side in sides if not self.is_golden(side))
        return [Case(self.side(side), play=play, side=side) for side in live]
