"""The options of `boost`: their flags, help, defaults and validation."""

import glob
import os
import re
from pathlib import Path
from typing import Annotated

from annotated_types import Interval

from envmeter.errors import UsageError, suggest
from envmeter.options import types
from envmeter.options.model import option
from envmeter.options.shared import RAY_ADDRESS, RESUME, TargetOptions
from envmeter.options.types import MOST_WORKERS, Arguments, Count, FilePath, RayAddress, RoundCount
from envmeter.options.validation import LONGEST_LIST, Syntax, choice, items, validate
from envmeter.studies.boost.prices import Prices, read_prices
from envmeter.studies.boost.results import Evaluation, Round
from envmeter.trainers.protocol import TRAINERS

UPDATES = ("grow", "fixed", "fixed-batch")
AT = (2, 5, 10, 20)
NITRO_UPDATES = 30
MOST_ROUNDS = 100_000
MOST_CANDIDATES = 32
MOST_ENVS = 4096
MOST_SAMPLES = 2**24


def _trainer(name: str, value: object) -> object:
    if isinstance(value, str) and ":" not in value:
        return choice(name, value, TRAINERS)
    return value


def _candidates(name: str, value: object) -> tuple[str, ...]:
    """Parse WORKERSxENVS. Duplicates are kept: comparing them is an A/A test of the method."""
    candidates = []
    for item in items(name, value, MOST_CANDIDATES, repeats=True):
        text = "x".join(map(str, item)) if isinstance(item, tuple | list) else str(item)
        match = re.fullmatch(r"([0-9]{1,9}) *[xX*\u00d7] *([0-9]{1,9})", text)
        workers, envs = map(int, match.groups()) if match else (0, 0)
        if not (0 < workers <= MOST_WORKERS and 0 < envs <= MOST_ENVS):
            raise UsageError(
                f"The candidate {text!r:.40} is not WORKERSxENVS, such as 2x8, with 1 to "
                f"{MOST_WORKERS:,} workers and 1 to {MOST_ENVS:,} environments in each."
            )
        candidates.append(f"{workers}x{envs}")
    if len(candidates) < 2:
        raise UsageError("--candidates needs a base and at least one more, as in 1x1,2x8.")
    return tuple(candidates)


def _checkpoints(name: str, value: object) -> tuple[str, ...]:
    """Expand paths or globs. A glob's matches are sorted by the numbers in their names."""

    def natural_order(path: str) -> list[str]:
        return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path)]

    paths: list[str] = []
    for given in value if isinstance(value, list | tuple) else [value]:
        is_one_path = os.path.exists(os.path.expanduser(str(given)))  # noqa: PTH110, PTH111
        for pattern in [str(given)] if is_one_path else items(name, str(given)):
            path = os.path.expanduser(pattern)  # noqa: PTH111 - pathlib raises for odd names.
            exact = [file for file in (path, f"{path}.zip") if os.path.exists(file)]  # noqa: PTH110
            matches = exact[:1] or ("\0" not in path and glob.glob(path))  # noqa: PTH207
            if not matches:
                near = suggest(path, glob.glob(f"{glob.escape(str(Path(path).parent))}/*"))  # noqa: PTH207
                raise UsageError(f"There is no checkpoint {pattern}.{near}")
            paths += sorted(matches, key=natural_order)
    if len(paths) > LONGEST_LIST:
        raise UsageError(f"--checkpoint takes at most {LONGEST_LIST} checkpoints.")
    return tuple(dict.fromkeys(paths))


def _rounds(name: str, value: object) -> tuple[int, ...]:
    rounds = tuple[Annotated[int, Interval(ge=0, le=MOST_ROUNDS)], ...]
    return tuple(sorted(validate(name, value, rounds)))


Candidates = Annotated[
    tuple[str, ...],
    Syntax("LIST", _candidates, python_type="str | Iterable[str | tuple[int, int]]"),
]
Rounds = Annotated[tuple[int, ...], Syntax("LIST", _rounds)]
Reward = Annotated[float, Interval(gt=-1e300, lt=1e300), Syntax("R")]
Dollars = Annotated[float, Interval(gt=0, le=86_400), Syntax("DOLLARS")]
Patience = Annotated[int, Interval(ge=1, le=MOST_ROUNDS)]
Steps = Annotated[int, Interval(ge=1, le=MOST_SAMPLES)]
TrainerName = Annotated[str, Syntax("NAME", _trainer, is_code=True)]
PathList = Annotated[tuple[str, ...], Syntax("LIST", _checkpoints, repeatable=True, is_path=True)]
PriceFile = Annotated[Prices, Syntax("PATH", lambda name, value: read_prices(Path(str(value))))]


class Options(TargetOptions):
    """From each checkpoint, every candidate trains one real round and is evaluated.

    \b
    Examples:
      envmeter boost CartPole-v1
      envmeter boost Hopper-v5 --checkpoint 'runs/*.zip' --candidates 1x1,2x8 --update fixed
    """

    trainer: TrainerName = option("sb3, rllib, or the address of your own.", "sb3")
    trainer_arg: Arguments = option("A hyperparameter, or rllib's algorithm=APPO. Repeatable.", {})
    checkpoint: PathList | None = option(
        "Checkpoint paths or globs. Loading one runs code in it.", defining=False
    )
    at: Rounds | None = option(
        "Or the rounds at which to save a baseline.  [default: 2,5,10,20]", defining=False
    )
    target_reward: Reward | None = option("Stop the baseline at this reward.")
    max_cost: Dollars | None = option("Stop the baseline at this cost.")
    plateau: Patience | None = option("Stop the baseline after N rounds with no new best.")
    candidates: Candidates = option("WORKERSxENVS, the base first.", ("1x1", "2x2", "2x8"))
    repeats: RoundCount = option(
        "Repeats of each candidate; they give the intervals.", 10, defining=False
    )
    steps: Steps = option("Steps of each environment in a round.", 128)
    update: Annotated[str, types.one_of(UPDATES)] = option("grow, fixed or fixed-batch.", "grow")
    control: bool = option(
        "Also make as many updates without the extra data.", False, defining=False
    )
    episodes: Annotated[int, Interval(ge=1, le=1000)] = option("Episodes per evaluation.", 16)
    max_episode_steps: Count = option("Cut an evaluation's episodes here.", 10_000)
    serverless: bool = option("Start the samplers anew for each round.", False)
    prices: FilePath | None = option(
        "TOML, in dollars a second.  [default: Nitro's]", defining=False
    )
    price: PriceFile = option(default=Prices(), source="prices", defining=False)
    ray_address: RayAddress | None = option(RAY_ADDRESS, free_on_resume=True)
    resume: bool = option(RESUME, False, saved=False)
    output_dir: FilePath | None = option("The folder for Nitro's CSVs.", export="folder")

    def check(self) -> None:
        for name in ("at", "target_reward", "max_cost", "plateau"):
            self.at_most_one("checkpoint", name)
        if self.control and self.update != "grow":
            raise UsageError(
                f"With --update {self.update}, all candidates already make the same number of "
                "updates: leave out --control."
            )
        for name, training_round in zip(self.candidates, self.rounds, strict=True):
            if training_round.steps == 0:
                raise UsageError(
                    f"The batch of {self.candidates[0]} is too small to split over {name}: raise "
                    "--steps, or put a larger candidate first."
                )
            if training_round.samples > MOST_SAMPLES:
                message = f"A round of {name} has over {MOST_SAMPLES:,} samples: lower --steps."
                raise UsageError(message)

    @property
    def rounds(self) -> list[Round]:
        """The training round of each candidate, the base first."""
        sizes = [tuple(map(int, candidate.split("x"))) for candidate in self.candidates]
        batch = self.steps * sizes[0][0] * sizes[0][1]
        updates = NITRO_UPDATES if self.update == "fixed" else None
        rounds = []
        for workers, envs in sizes:
            steps = batch // (workers * envs) if self.update == "fixed-batch" else self.steps
            rounds.append(Round(workers, envs, steps, updates, serverless=self.serverless))
        return rounds

    @property
    def stops_early(self) -> bool:
        return any(limit is not None for limit in (self.target_reward, self.max_cost, self.plateau))

    def evaluation(self, seed: int) -> Evaluation:
        return Evaluation(self.episodes, self.max_episode_steps, seed)
