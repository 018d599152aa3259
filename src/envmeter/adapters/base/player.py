"""The `Player` protocol: what an environment API must provide for its data to be examined."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from envmeter.adapters.base.actions import Sampler
from envmeter.adapters.base.protocol import NO_TASK, Outcome, Task
from envmeter.errors import Unsupported
from envmeter.model import Json


class Player(ABC):
    """Plays one action at a time, for studies that examine data and time nothing.

    A deep copy of a player should be a copy of its episode, so it keeps no closures over `env`.
    """

    agent_rewards: Any = None
    """Where the last reward was a sum over agents, its parts. They may cancel out."""
    _sampler: Sampler | None = None
    has_one_action_space = True
    takes_transcript = False
    """Whether one step can take a whole logged conversation."""

    def __init__(self, env: Any) -> None:
        self.env = env

    @abstractmethod
    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        """Begin an episode; `task` holds further arguments for `reset`.

        The seed is None only if the adapter has `reseeds` set. `task` is passed only if a log, a
        script or an option names one.
        """

    def seed_actions(self, seed: int) -> None:
        """Seed the actions that `sample` returns from now on. It is called after each reset."""
        if self._sampler is None and (space := self.action_space()) is not None:
            self._sampler = Sampler.on_copy(space)
        if self._sampler:
            self._sampler.seed(seed)

    def sample(self) -> Any:
        """Return a random action that is legal now. By default it is drawn from `action_space`."""
        if self._sampler is None:
            raise Unsupported("its actions are unknown: give --policy, --actions or --episode")
        return self._sampler.legal(self.mask())

    @abstractmethod
    def step(self, action: Any) -> Outcome:
        """Take one step. It never resets."""

    def skip(self, actions: Sequence[Any]) -> Outcome | None:
        """Take several steps at once and return the last outcome, or None if it has no such way."""
        return None

    def action_from(self, logged: Json) -> Any:
        """Turn an action as a file holds it into one that `step` takes."""
        space = self.action_space()
        if isinstance(logged, str | int) or not hasattr(space, "from_jsonable"):
            return logged
        return _of_space(space, logged)

    def right_action(self) -> Any:
        """Return the action that solves the task now, if the library knows it; else None."""
        return None

    def last_step_of(self, outcome: Outcome) -> Outcome:
        """Give an outcome its episode's own last observation, if the library had already reset."""
        return outcome

    def batch_flags(self) -> tuple[Any, Any] | None:
        """For a vector, return which environments the last step terminated, and truncated."""
        return None

    def mask(self) -> Any:
        """Return a flag for each action that says whether it is legal now, or None if all are."""
        return None

    def action_space(self) -> Any:
        """Return the space of the actions: Gymnasium's or a look-alike, or None."""
        return None

    def observation_space(self) -> Any:
        """Return the space of the last observation (any object with `contains`), or None."""
        return None


def _of_space(space: Any, logged: Json) -> Any:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, Mapping):
        return {key: _of_space(part, logged[key]) for key, part in parts.items()}
    if parts is not None:
        return tuple(_of_space(*pair) for pair in zip(parts, logged, strict=True))
    return space.from_jsonable([logged])[0]
