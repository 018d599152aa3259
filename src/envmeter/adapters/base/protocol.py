"""The `Adapter` and `Player` protocols: what an environment API must provide to be measured."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from envmeter.adapters.base import tensors
from envmeter.adapters.base.actions import Chooser
from envmeter.errors import Unsupported
from envmeter.model import Json, Work

Task = Mapping[str, Json]
NO_TASK: Task = {}
UNKNOWN = object()
"""In place of an episode's last observation, where a library resets without giving it."""


class Counts(NamedTuple):
    """The work that one `advance` finished."""

    steps: int
    """Real transitions, over all environments. A call that only resets is not one."""
    episodes: int = 0
    lengths: Sequence[int] = ()
    """The lengths of those episodes, or of a sample of them."""
    agent_steps: int = 0
    """Actions of individual agents, in a multi-agent environment."""
    errors: Sequence[str] = ()
    """The message of each reply that carried an error. Those calls are not among the steps."""


class Outcome(NamedTuple):
    observation: Any
    reward: Any = 0.0
    terminated: bool = False
    truncated: bool = False
    info: Any = None

    @property
    def ended(self) -> bool:
        return self.terminated or self.truncated


class Player(ABC):
    """Plays one action at a time, for studies that examine data and time nothing.

    A deep copy of a player should be a copy of its episode, so it keeps no closures over `env`.
    """

    agent_rewards: Any = None
    """Where the last reward was a sum over agents, its parts. They may cancel out."""
    has_one_action_space = True
    takes_transcript = False
    """Whether one step can take a whole logged conversation."""

    def __init__(self, env: Any) -> None:
        self.env = env

    @abstractmethod
    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        """Begin an episode; `task` holds further arguments for `reset`.

        The seed is None only if the adapter has `reseeds` set.
        """

    @abstractmethod
    def seed_actions(self, seed: int) -> None:
        """Seed the actions that `sample` returns from now on."""

    @abstractmethod
    def sample(self) -> Any:
        """A random action that is legal now."""

    @abstractmethod
    def step(self, action: Any) -> Outcome:
        """Take one step. It never resets."""

    def action_from(self, logged: Json) -> Any:
        """Turn an action as a file holds it into one that `step` takes."""
        space = self.action_space()
        if isinstance(logged, str | int) or not hasattr(space, "from_jsonable"):
            return logged
        return _of_space(space, logged)

    def right_action(self) -> Any:
        """The action that solves the task now, if the library knows it; else None."""
        return None

    def last_step_of(self, outcome: Outcome) -> Outcome:
        """Give an outcome its episode's own last observation, if the library had already reset."""
        return outcome

    def batch_flags(self) -> tuple[Any, Any] | None:
        """For a vector, whose own play never ends: which environments terminated, and truncated."""
        return None

    def mask(self) -> Any:
        """Which actions are legal now, or None if all are."""
        return None

    def action_space(self) -> Any:
        """A Gymnasium space or a look-alike, or None."""
        return None

    def observation_space(self) -> Any:
        """The space of the last observation (any object with `contains`), or None."""
        return None


class Adapter(ABC):
    """Drives one live environment, or one vector of them, in its own library's best loop.

    envmeter calls `reset(seed)`, sets `choose`, and then calls `advance` over and over.
    """

    vector = False
    size = 1
    """How many environments one call steps."""
    batches_itself = False
    """Whether it can make a vector of any size from one object, once `size` is set."""
    masked = False
    """Whether random actions depend on the state, and so are chosen inside the timed loop."""
    reseeds = False
    """Whether `reset` may be given a seed again later."""
    seeds_each_episode = False
    """Whether its API leaves an episode without a seed to chance, whatever seed came before."""
    serial = False
    """Whether it is a vector that steps its environments one after the other."""
    awaitable = False
    """Whether its library's own client is async, so that an async script awaits its calls."""
    note: str | None = None
    """Anything about the method that a reader of the figures has to know."""
    unseen: str | None = None
    """What the environment does in training, and does not do here."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.choose: Chooser = _no_actions

    @property
    def continues_seed(self) -> bool:
        """Whether a reset without a seed should go on from the last seed, and so repeat."""
        return self.reseeds and not self.seeds_each_episode

    @classmethod
    def accepts(cls, env: Any) -> bool:
        """Whether the object implements this API, judged without calling it."""
        return False

    def confirm(self) -> str | None:
        """Check the API with a trial reset, and return the name of a better adapter, if any."""
        return None

    @abstractmethod
    def reset(self, seed: int | None = None) -> None:
        """Start a new episode in every environment. Only the first call has a seed, unless
        `reseeds` is set."""

    @abstractmethod
    def advance(self, calls: int) -> Counts:
        """Step `calls` times (perhaps none), with actions from `self.choose(observation, info)`.

        Reset whatever ends, go on from there at the next `advance`, and return only once the
        work is finished: nothing may still be in flight in a pool or on a device.
        """

    def random_actions(self, seed: int) -> Chooser:
        """Return the `choose` to use without a policy. Sample now, outside the timed loop."""
        return _no_actions

    def describe(self) -> Work:
        return Work()

    def sub_timings(self) -> dict[str, float]:
        """Named parts of the environment's creation, in seconds, if it reports any."""
        found = getattr(getattr(self.env, "unwrapped", self.env), "startup_timings", None)
        timings = (found() if callable(found) else found) or {}
        return {str(name): float(each) for name, each in timings.items() if each is not None}

    def takes_seed(self) -> bool:
        """Whether a seed given to `reset` can reach the environment at all."""
        return True

    def player(self) -> Player:
        raise Unsupported("this API has no way to replay single actions from a seed")

    def share_compilation(self, folder: Path) -> None:  # noqa: B027
        """Keep compiled programs in this folder, from which later workers of the run load them."""

    def synchronise(self) -> None:
        """Wait for work that the environment has queued on a device."""
        tensors.synchronise()

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()


def _of_space(space: Any, logged: Json) -> Any:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, Mapping):
        return {key: _of_space(part, logged[key]) for key, part in parts.items()}
    if parts is not None:
        return tuple(_of_space(*pair) for pair in zip(parts, logged, strict=True))
    return space.from_jsonable([logged])[0]


def _no_actions(observation: Any, info: Any) -> Any:
    reason = "its actions are unknown, so only --policy or an --episode script can step it"
    raise Unsupported(reason)
