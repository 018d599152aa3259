"""The base of shards. A shard is the share of a vector's environments that one worker steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from envmeter.vector import generators
from envmeter.vector.generators import GlobalSeeds
from envmeter.vector.memory import Layout, SharedFile
from envmeter.vector.recipes import PackedRecipe, Recipe


@dataclass(frozen=True)
class Files:
    """The memory that all shards share with the trainer. Its arrays have a row for each env."""

    actions: SharedFile
    results: SharedFile


class Description(NamedTuple):
    """What a vector needs to know of one of its environments."""

    observation_space: Any
    action_space: Any
    metadata: dict[str, Any]
    render_mode: str | None


class Shard(ABC):
    """The environments of one worker. The trainer calls the public methods through a channel."""

    def __init__(self, rows: list[int], files: Files, recipe: Recipe | None) -> None:
        self.rows, self._files, self._recipe = rows, files, recipe
        self.envs: list[Any] = []
        self._row_numbers = np.array(rows)

    def build(self, packed: PackedRecipe | None, seeds: GlobalSeeds) -> list[Description]:
        """Build the shard's environments, and describe them. A fork is given no `packed` recipe."""
        generators.seed_globals(seeds, None)  # What is drawn on import is the same for all.
        recipe = packed.unpack() if packed else self._recipe
        assert recipe is not None
        self.seed_globals(seeds, "imported")
        try:
            self._build_first(recipe)
            for env_fn in recipe.env_fns[1:]:
                self.envs.append(self.adopt(env_fn()))
        except Exception as error:
            self.blame(error, self.rows[len(self.envs) % len(self.rows)])
            raise
        return [
            Description(env.observation_space, env.action_space, env.metadata, env.render_mode)
            for env in self.envs
        ]

    def adopt(self, env: Any) -> Any:
        """Check or convert a newly built environment. Subclasses may override this."""
        return env

    def seed_globals(self, seeds: GlobalSeeds, salt: object) -> None:
        generators.seed_globals(seeds, (self.rows[0], salt))

    def map_actions(self, layout: Layout) -> None:
        self._actions = self._files.actions.arrays(layout)

    def map_results(self, layout: Layout) -> list[Any]:
        return self._files.results.arrays(layout)

    def step_shared(self) -> Any:
        """Step with the shared actions. They are copied, since an environment may keep its own."""
        return self.step(self.split([array.take(self._row_numbers, 0) for array in self._actions]))

    @abstractmethod
    def split(self, arrays: list[Any]) -> Any:
        """Turn this shard's rows of a batch's arrays into a sequence of single actions."""

    @abstractmethod
    def step(self, actions: Sequence[Any]) -> Any:
        """Step each environment. Return what the shared arrays do not hold, or None."""

    def apply(self, function: Callable[..., Any], calls: list[tuple[int, Any]]) -> list[Any]:
        """Return `function(env, *arguments)` for each pair of a row and arguments."""
        envs, results = dict(zip(self.rows, self.envs, strict=True)), []
        for row, arguments in calls:
            try:
                results.append(function(envs[row], *arguments))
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
        """Add a note to the exception that names the environment which raised it."""
        note = f"Raised by environment {row} of the vector."
        error.__notes__ = [*getattr(error, "__notes__", ()), note]  # `add_note` needs Python 3.11.

    def _build_first(self, recipe: Recipe) -> None:
        """Build the first environment, and reseed the generators that other workers also have.

        They are reseeded only afterwards, so that a random table which is drawn once and cached is
        the same in all workers. If the constructor may have drawn from one, the environment is
        built again.
        """
        if self.rows[0] == 0:  # The first worker keeps the streams as they are.
            self.envs.append(self.adopt(recipe.env_fns[0]()))
            return

        def shared() -> dict[int, generators.Generator]:
            return {id(g): g for g in (*recipe.shared_generators, *generators.in_modules())}

        before = {key: generators.state_of(generator) for key, generator in shared().items()}
        self.envs.append(self.adopt(recipe.env_fns[0]()))
        after = shared()
        has_drawn = any(generators.state_of(g) != before.get(key) for key, g in after.items())
        for generator in after.values():
            generators.branch(generator, self.rows[0])
        if has_drawn:
            self.envs.pop().close()
            self.envs.append(self.adopt(recipe.env_fns[0]()))
