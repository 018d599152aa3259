"""A case: one target, set up in one way. It is all that a worker is told when it starts."""

from dataclasses import dataclass, field

from envmeter.model.codec import OMIT_DEFAULT, Given, Json

POLICY_SUFFIX = ".json"
"""A policy with such a name is the file of a searched one, and not the address of a function."""


@dataclass(frozen=True)
class Dataset:
    """The file of tasks that makes an environment of a reward function."""

    path: str
    answer_column: str | None = None
    reward_key: str | None = None
    may_run_replies: bool = True
    """False if replies come from a model, whose code may run only in the grader's own sandbox."""


@dataclass(frozen=True)
class Model:
    """A language model behind an OpenAI-compatible chat endpoint."""

    url: Given[str]
    name: str | None = None
    arguments: Given[dict[str, Json]] = field(default_factory=dict)


@dataclass(frozen=True)
class Target:
    """An environment, named by its address. Only addresses are sent between processes."""

    address: Given[str]
    args: Given[dict[str, Json]] = field(default_factory=dict)
    python: str | None = None
    adapter: str | None = None
    """A built-in adapter's name or the address of the user's own. None means: detect it."""
    roots: tuple[str, ...] = ()
    """Folders to import from before any other."""
    folder: str | None = None
    """The worker's working directory, if it differs from ours."""
    writes_bytecode: bool = field(default=True, metadata=OMIT_DEFAULT)
    dataset: Dataset | None = field(default=None, metadata=OMIT_DEFAULT)


@dataclass(frozen=True)
class Play:
    """Where the actions come from; by default they are random. Code is named by its address."""

    episode: str | None = None
    episodes: int | None = None
    policy: str | None = None
    policy_ms: float | None = None
    actions: str | None = None
    trajectories: str | None = field(default=None, metadata=OMIT_DEFAULT)
    """The path of a file of logged episodes."""
    model: Model | None = field(default=None, metadata=OMIT_DEFAULT)
    ignore: tuple[str, ...] | None = field(default=None, metadata=OMIT_DEFAULT)
    """The fields of the observation that two plays need not agree in."""

    @property
    def chooses(self) -> bool:
        """Whether the user's policy or model is asked for each action."""
        return self.policy is not None or self.model is not None

    @property
    def scripted(self) -> bool:
        """Whether whole episodes come from the user: from a script, or from a log."""
        return self.episode is not None or self.trajectories is not None

    @property
    def player_name(self) -> str:
        sources = {
            "the policy": self.policy,
            "the model": self.model,
            "the script": self.episode,
            "the log": self.trajectories,
        }
        return next((name for name, value in sources.items() if value), "random play")

    @property
    def policy_file(self) -> str | None:
        """The path of a searched policy, if that is who plays."""
        return self.policy if self.policy and self.policy.endswith(POLICY_SUFFIX) else None

    @property
    def is_given(self) -> bool:
        return self.scripted or self.chooses or self.actions is not None

    @property
    def has_policy(self) -> bool:
        return self.chooses or self.policy_ms is not None


@dataclass(frozen=True)
class BackendSetup:
    """What a backend needs to run the target, as found by discovery."""

    is_vector: bool = False
    vector_form: bool = False
    """Whether to build the target's registered vector form in its place."""
    mask_attribute: str | None = None
    vector_arguments: dict[str, Json] = field(default_factory=dict)
    envpool_task: str | None = None


@dataclass(frozen=True)
class PoolSetup:
    """The user's options for EnvPool."""

    batch_size: int | None = None
    threads: int | None = None
    affinity: int | None = None


@dataclass(frozen=True)
class Case:
    target: Target
    backend: str = "loop"
    workers: int = 1
    envs: int = 1
    play: Play = field(default=Play(), metadata=OMIT_DEFAULT)
    setup: BackendSetup = field(default=BackendSetup(), metadata=OMIT_DEFAULT)
    pool: PoolSetup = field(default=PoolSetup(), metadata=OMIT_DEFAULT)
    side: str | None = None
    """In a comparison, `base` or `new`."""
    pairs: tuple[int, ...] = field(default=(), metadata=OMIT_DEFAULT)
    """In a comparison, the numbers of the pairs that it is part of."""

    @property
    def label(self) -> str:
        """A short name for messages, such as `async x8` or `shared x8 in 2 processes`."""
        name = label(self.backend, self.workers, self.envs)
        return f"{self.side} {name}" if self.side else name


def label(backend: str, workers: int, envs: int) -> str:
    if backend == "shared":  # Its workers share the environments.
        return f"shared x{envs} in {workers} process{'es' if workers > 1 else ''}"
    if workers > 1 and envs > 1:
        return f"{backend} {workers}x{envs}"
    return backend if backend == "loop" else f"{backend} x{workers * envs}"
