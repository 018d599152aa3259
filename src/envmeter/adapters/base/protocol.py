"""The `Adapter` protocol: what an environment API must provide to be measured."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from envmeter.adapters.base import tensors
from envmeter.adapters.base.actions import Chooser
from envmeter.errors import Unsupported
from envmeter.model import Json, Work

if TYPE_CHECKING:
    from envmeter.adapters.base.player import Player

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
    cut: int = 0
    """How many of the episodes were replayed from a log that stops before their end."""


class Outcome(NamedTuple):
    """The result of a reset or a step."""

    observation: Any
    reward: Any = 0.0
    terminated: bool = False
    truncated: bool = False
    info: Any = None

    @property
    def ended(self) -> bool:
        return self.terminated or self.truncated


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
    """Whether a reset without a seed is random in this API, whatever seed came before."""
    serial = False
    """Whether it is a vector that steps its environments one after the other."""
    is_simulator = False
    """Whether it is a batch that starts slowly, of which a process can hold one at a time, and
    whose step costs about the same for few rows as for many."""
    seeds_globals = False
    """Whether its library's way to seed is to seed the generators of the whole process."""
    awaitable = False
    """Whether its library's own client is async, so that an async script awaits its calls."""
    actions_are_made_up = False
    """Whether envmeter invents the actions, so that a refusal of one is no fault."""
    as_older_golden_file = False
    """Whether to play as golden files up to 0.2 were made: random play ignores
    `legal_actions`, and a plain object's truncation counts as a termination."""
    has_fixed_seed = False
    """Whether an `--env-arg` gives `reset` its seed, wherever we pass none."""
    sends_nan_as_null = False
    answer_field: str | None = None
    """The field of an action that plain text goes into. By default it is the likeliest."""
    task_count: int | None = None
    """How many tasks the seeds from 0 on bring up before they start over, if that is known."""
    task_arg: str | None = None
    """The argument of `reset` that selects a task, where the library has one."""
    imposed_limit: int | None = None
    """The step at which envmeter cuts off an episode, for a library whose own never end."""
    action_format: str | None = None
    """How its random actions are written, where that was learned from the environment."""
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
        """Return whether the object implements this API, judged without calling it."""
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
        """Return the seconds of each named part of the environment's creation, if it has any."""
        reported = getattr(getattr(self.env, "unwrapped", self.env), "startup_timings", None)
        timings = (reported() if callable(reported) else reported) or {}
        return {
            str(name): float(seconds) for name, seconds in timings.items() if seconds is not None
        }

    def takes_seed(self) -> bool:
        """Return whether a seed given to `reset` can reach the environment at all."""
        return True

    def typed(self, action: Any) -> Any:
        """Turn a user's action, which may be plain text or a dict, into one that `step` takes."""
        return action

    def text_fields(self) -> list[str]:
        """Name the fields that its actions declare for free text."""
        return []

    def tools(self) -> list[dict[str, Json]]:
        """List the functions by which a language model acts, each as the chat API describes one."""
        return []

    def tool_action(self, name: str, arguments: dict[str, Json]) -> Any:
        """Return the action for a model's call of a tool. Raises ValueError if it is not valid."""
        raise ValueError("there are no tools: reply in text")

    def split_sizes(self) -> dict[str, int]:
        """Return the number of tasks in each split, if its `reset` takes `split` and `index`."""
        return {}

    def usual_tasks(self) -> list[Json]:
        """List the tasks to take by default, for a library in which seeds mean nothing."""
        return []

    def method_notes(self) -> list[str]:
        """Say what its `player` sets up that the user did not."""
        return []

    def player(self) -> "Player":
        """Return the `Player` that takes single actions, for studies of the data."""
        raise Unsupported(
            f"{type(self).__name__} has no `player`, so it cannot replay single actions from a seed"
        )

    def share_compilation(self, folder: Path) -> None:  # noqa: B027
        """Keep compiled programs in this folder, from which later workers of the run load them."""

    def synchronise(self) -> None:
        """Wait for work that the environment has queued on a device."""
        tensors.synchronise()

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()


def _no_actions(observation: Any, info: Any) -> Any:
    reason = "its actions are unknown: give --policy, --actions, --episode or --trajectories"
    raise Unsupported(reason)
