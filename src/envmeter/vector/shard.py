"""The base of shards. A shard is the share of a vector's environments that one process steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from envmeter.vector.memory import Layout, SharedFile
from envmeter.vector.spaces import assemble

EnvFn = Callable[[], Any]


@dataclass(frozen=True)
class Files:
    """The memory that all shards share with the parent."""

    actions: SharedFile
    results: SharedFile


class Shard(ABC):
    """The parent calls its public methods, directly or through a channel."""

    def __init__(self, indices: range, env_fns: Sequence[EnvFn], files: Files) -> None:
        self.indices, self._env_fns, self._files = indices, env_fns, files
        self.envs: list[Any] = []
        self._rows = slice(indices.start, indices.stop)

    def build(self) -> None:
        try:
            for env_fn in self._env_fns:
                self.envs.append(self.adopt(env_fn()))
        except Exception as error:
            self.blame(error, len(self.envs))
            raise
        self.action_space = self.envs[0].action_space

    def adopt(self, env: Any) -> Any:
        return env

    def spaces(self) -> list[tuple[Any, Any]]:
        return [(env.observation_space, env.action_space) for env in self.envs]

    def map_actions(self, layout: Layout) -> None:
        self._actions = [array[self._rows] for array in self._files.actions.arrays(layout)]

    def map_results(self, layout: Layout) -> list[Any]:
        return [array[self._rows] for array in self._files.results.arrays(layout)]

    def step_shared(self) -> Any:
        """Step with the shared actions. They are copied, since an environment may keep its own."""
        copies = (array.copy() for array in self._actions)
        return self.step(self.split(assemble(self.action_space, copies)))

    @abstractmethod
    def split(self, batch: Any) -> Any:
        """Turn this shard's rows of a batch into a sequence of single actions."""

    @abstractmethod
    def step(self, actions: Sequence[Any]) -> Any:
        """Step each environment. Return what the shared arrays do not hold, or None."""

    def apply(self, function: Callable[..., Any], calls: list[tuple[int, Any]]) -> list[Any]:
        """Return `function(env, *arguments)` for each pair of an index and arguments."""
        results = []
        for index, arguments in calls:
            row = index - self.indices.start
            try:
                results.append(function(self.envs[row], *arguments))
            except Exception as error:
                self.blame(error, row)
                raise
        return results

    def close(self) -> None:
        """Close every environment, even if one of them raises."""
        with ExitStack() as closing:
            while self.envs:
                closing.callback(self.envs.pop().close)

    def blame(self, error: BaseException, row: int) -> None:
        note = f"Raised by environment {self.indices[row]} of the vector."
        error.__notes__ = [*getattr(error, "__notes__", ()), note]  # `add_note` needs Python 3.11.
