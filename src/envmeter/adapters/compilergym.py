"""The adapter for CompilerGym, and its ids as targets."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NoReturn

from envmeter.adapters.base import Counts, Outcome, wrappers
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import NO_TASK, Task
from envmeter.adapters.gym import OldGymEnv
from envmeter.adapters.gymnasium.env import SpacePlayer
from envmeter.errors import UsageError
from envmeter.model import Json, Work
from envmeter.targets import Instance
from envmeter.targets.gym_ids import RegisteredId

EPISODE_STEPS = 100
"""Its episodes never end. This is the longest walk of its own sensitivity script."""
FIRST_BENCHMARKS = 100
_USUAL_SPACES = {"observation": "Autophase", "reward": "IrInstructionCount"}


class ServiceFailed(RuntimeError):
    """The compiler crashed. Its step then ends the episode, with a made-up reward."""


class CompilerGym(OldGymEnv):
    task_arg = "benchmark"

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        _refuse_downloads()
        self._compiler = wrappers.layers(env)[-1]
        if not wrappers.describe(env).episode_limit:
            self.imposed_limit = EPISODE_STEPS

    @classmethod
    def accepts(cls, env: Any) -> bool:
        kinds = type(wrappers.layers(env)[-1]).__mro__
        return any(kind.__module__.partition(".")[0] == "compiler_gym" for kind in kinds)

    def begin(self, seed: int | None, task: Task = NO_TASK) -> tuple[Any, Any]:
        self._steps = 0
        return self.env.reset(**task), {}

    def takes_seed(self) -> bool:
        return False

    def transition(self, action: Any) -> Outcome:
        outcome = super().transition(action)
        _raise_if_crashed(outcome.info)
        self._steps += 1
        return outcome._replace(truncated=True) if self._steps == self.imposed_limit else outcome

    def advance(self, calls: int) -> Counts:
        lengths = []
        for _ in range(calls):
            outcome = self.transition(self.choose(self._observation, self._info))
            self._observation, self._info = outcome.observation, outcome.info
            if outcome.ended:
                lengths.append(self._steps)
                self.reset()
        return Counts(calls, len(lengths), lengths)

    def player(self) -> Player:
        """Without spaces it returns None for the observation and the reward, so choose some."""
        if self.as_older_golden_file:
            self.imposed_limit = None
        else:
            for kind, name in self._spaces_to_choose().items():
                setattr(self._compiler, f"{kind}_space", name)
        return _Player(self) if self.env is self._compiler else super().player()

    def method_notes(self) -> list[str]:
        chosen = [f"{kind}_space={name}" for kind, name in self._spaces_to_choose().items()]
        notes = [f"Its data was read with {' and '.join(chosen)}; --env-arg chooses others."]
        return notes if chosen else []

    def describe(self) -> Work:
        work = super().describe()
        return replace(work, episode_limit=work.episode_limit or self.imposed_limit)

    def usual_tasks(self) -> list[Json]:
        """List the first of the programs that are on this machine. There are millions."""
        if hasattr(self._compiler, "benchmarks"):  # As before it had datasets.
            return list(map(str, islice(self._compiler.benchmarks, FIRST_BENCHMARKS)))
        stored = (d for d in self._compiler.datasets if hasattr(d, "dataset_root") and d.installed)
        return list(islice(chain.from_iterable(map(_programs_in, stored)), FIRST_BENCHMARKS))

    def _spaces_to_choose(self) -> dict[str, str]:
        return {
            kind: name
            for kind, name in _USUAL_SPACES.items()
            if getattr(self._compiler, f"{kind}_space", "") is None
            and name in getattr(getattr(self._compiler, kind, None), "spaces", ())
        }


class _Player(SpacePlayer):
    def skip(self, actions: Sequence[Any]) -> Outcome | None:
        """Send all the actions to the service in one call."""
        if not hasattr(self.env, "multistep"):
            return None
        observation, reward, done, info = self.env.multistep(actions)
        _raise_if_crashed(info)
        return Outcome(observation, reward, done, info=info)


class Registered(RegisteredId):
    adapter = "compilergym"
    _benchmarks: Sequence[Json] = ()

    def expect_tasks(self, tasks: Sequence[Json]) -> None:
        self._benchmarks = [] if "benchmark" in self.args else tasks

    def make(self, instance: Instance) -> Any:
        """The constructor loads a benchmark, and the default one need not be installed."""
        _refuse_downloads()
        for benchmark in (task for task in self._benchmarks if isinstance(task, str)):
            with suppress(LookupError):
                return self._library.make(self.name, **self.args, benchmark=benchmark)
        try:
            return super().make(instance)
        except LookupError as error:
            raise UsageError(
                f"{self.name} cannot start: {error}. Name a benchmark that is installed, with "
                "--env-arg benchmark=NAME, and spaces that it has."
            ) from None


def _raise_if_crashed(info: dict[str, Any]) -> None:
    if info.get("error_type"):
        raise ServiceFailed(f"{info['error_type']}: {info.get('error_details', '')}".rstrip(": "))


def _programs_in(dataset: Any) -> Iterator[str]:
    """List a dataset's files. Its own list would download a manifest."""
    root, suffix = dataset.dataset_root, dataset.benchmark_file_suffix
    for file in sorted(root.rglob(f"*{suffix}")):
        yield f"{dataset.name}/{file.relative_to(root).as_posix().removesuffix(suffix)}"


def _refuse_downloads() -> None:
    def refuse(url: str) -> NoReturn:
        raise UsageError(
            f"CompilerGym wants to download {url}, and envmeter fetches nothing. Let it install "
            "that first: make the environment in Python once, and reset it to your benchmark."
        )

    if downloads := sys.modules.get("compiler_gym.util.download"):
        downloads._get_url_data = refuse  # type: ignore[attr-defined]
