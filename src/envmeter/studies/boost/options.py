"""The options of `boost`, and the rounds that they ask for."""

import glob
import os
import re
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path

from envmeter.engine import nodes
from envmeter.errors import UsageError, suggest
from envmeter.model.codec import Json
from envmeter.studies import options
from envmeter.studies.boost import prices
from envmeter.studies.boost.prices import Prices
from envmeter.studies.boost.probe import Evaluation, Round
from envmeter.studies.options import MOST_WORKERS
from envmeter.trainers.protocol import TRAINERS

UPDATES = ("grow", "fixed", "fixed-batch")
AT = (2, 5, 10, 20)
NITRO_UPDATES = 30
MOST_ROUNDS = 100_000
MOST_CANDIDATES = 32
MOST_ENVS = 4096
MOST_SAMPLES = 2**24


@dataclass(frozen=True, kw_only=True)
class Settings(options.Common):
    trainer: str = "sb3"
    trainer_arg: dict[str, Json] = field(default_factory=dict)
    checkpoint: tuple[str, ...] | None = None
    at: tuple[int, ...] | None = None
    target_reward: float | None = None
    max_cost: float | None = None
    plateau: int | None = None
    candidates: tuple[str, ...] = ("1x1", "2x2", "2x8")
    repeats: int = 10
    steps: int = 128
    update: str = "grow"
    control: bool = False
    episodes: int = 16
    max_episode_steps: int = 10_000
    serverless: bool = False
    prices: str | None = None
    price: Prices = field(default=Prices(), metadata={options.READ_FROM: "prices"})
    ray_address: str | None = None

    def __post_init__(self) -> None:
        for name in ("at", "target_reward", "max_cost", "plateau"):
            options.at_most_one(checkpoint=self.checkpoint, **{name: getattr(self, name)})
        if self.control and self.update != "grow":
            raise UsageError(
                f"With --update {self.update}, all candidates already make the same number of "
                "updates: leave out --control."
            )
        for name, each in zip(self.candidates, self.rounds, strict=True):
            if each.steps == 0:
                raise UsageError(
                    f"The batch of {self.candidates[0]} is too small to split over {name}: raise "
                    "--steps, or put a larger candidate first."
                )
            if each.samples > MOST_SAMPLES:
                raise UsageError(
                    f"A round of {name} has over {MOST_SAMPLES:,} samples: lower --steps."
                )

    @property
    def rounds(self) -> list[Round]:
        """One for each candidate, the base first."""
        sizes = [tuple(map(int, each.split("x"))) for each in self.candidates]
        batch = self.steps * sizes[0][0] * sizes[0][1]
        whole = NITRO_UPDATES if self.update == "fixed" else None
        split = self.update == "fixed-batch"
        return [
            Round(w, e, batch // (w * e) if split else self.steps, whole, None, self.serverless)
            for w, e in sizes
        ]

    @property
    def stops_early(self) -> bool:
        return any(each is not None for each in (self.target_reward, self.max_cost, self.plateau))

    def evaluation(self, seed: int) -> Evaluation:
        return Evaluation(self.episodes, self.max_episode_steps, seed)


def _trainer(name: str, value: object) -> object:
    if isinstance(value, str) and ":" not in value:
        return options.choice(name, value, TRAINERS)
    return value


def _candidates(name: str, value: object) -> tuple[str, ...]:
    """Equal ones are kept: comparing them is a check of the method."""
    found = []
    for each in options.items(name, value, MOST_CANDIDATES, repeats=True):
        text = "x".join(map(str, each)) if isinstance(each, tuple | list) else str(each)
        match = re.fullmatch(r"([0-9]{1,9}) *[xX*\u00d7] *([0-9]{1,9})", text)
        workers, envs = map(int, match.groups()) if match else (0, 0)
        if not (0 < workers <= MOST_WORKERS and 0 < envs <= MOST_ENVS):
            raise UsageError(
                f"The candidate {text!r:.40} is not WORKERSxENVS, such as 2x8, with 1 to "
                f"{MOST_WORKERS:,} workers and 1 to {MOST_ENVS:,} environments in each."
            )
        found.append(f"{workers}x{envs}")
    if len(found) < 2:
        raise UsageError("--candidates needs a base and at least one more, as in 1x1,2x8.")
    return tuple(found)


def _checkpoints(name: str, value: object) -> tuple[str, ...]:
    """Paths or globs. A glob's matches are in the order of the numbers in their names."""

    def naturally(path: str) -> list[str]:
        return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path)]

    found: list[str] = []
    for given in value if isinstance(value, list | tuple) else [value]:
        whole = os.path.exists(os.path.expanduser(str(given)))  # noqa: PTH110, PTH111
        for each in [str(given)] if whole else options.items(name, str(given)):
            path = os.path.expanduser(each)  # noqa: PTH111 - Path's raise for odd names.
            exact = [one for one in (path, f"{path}.zip") if os.path.exists(one)]  # noqa: PTH110
            matches = exact[:1] or ("\0" not in path and glob.glob(path))  # noqa: PTH207
            if not matches:
                near = suggest(path, glob.glob(f"{glob.escape(str(Path(path).parent))}/*"))  # noqa: PTH207
                raise UsageError(f"There is no checkpoint {each}.{near}")
            found += sorted(matches, key=naturally)
    if len(found) > options.LONGEST_LIST:
        raise UsageError(f"--checkpoint takes at most {options.LONGEST_LIST} checkpoints.")
    return tuple(dict.fromkeys(found))


def _reward(name: str, value: object) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not abs(float(value)) < 1e300:
        raise UsageError(f"{options.flag(name)} takes a number, not {value!r:.40}.")
    return float(value)


CHECKS: dict[str, options.Check] = {
    "trainer": _trainer,
    "trainer_arg": options.arguments,
    "checkpoint": _checkpoints,
    "at": lambda name, value: tuple(
        sorted({options.whole(name, each, 0, MOST_ROUNDS) for each in options.items(name, value)})
    ),
    "target_reward": _reward,
    "max_cost": options.positive,
    "plateau": options.up_to(MOST_ROUNDS),
    "candidates": _candidates,
    "repeats": options.up_to(10_000),
    "steps": options.up_to(MOST_SAMPLES),
    "update": lambda name, value: options.choice(name, value, UPDATES),
    "control": options.switch,
    "episodes": options.up_to(1000),
    "max_episode_steps": options.whole,
    "serverless": options.switch,
    "prices": options.text,
    "price": lambda name, value: prices.read(Path(str(value))),
    "ray_address": nodes.address,
}
