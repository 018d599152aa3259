"""How the watched run steps its environments, and what one of their steps costs."""

from dataclasses import dataclass

from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import Run

LEAST_TRAINING_S = 2.0
"""A run with less training than this is too short to base advice on."""
# The name of a vector's class -> the backend that works like it.
_BACKENDS = {
    **dict.fromkeys(("DummyVecEnv", "SyncVectorEnv", "SerialEnv", "DummyVectorEnv"), "sync"),
    **dict.fromkeys(("SubprocVecEnv", "AsyncVectorEnv", "ParallelEnv"), "async"),
    **dict.fromkeys(("SubprocVectorEnv", "ShmemVectorEnv"), "async"),
    **dict.fromkeys(("SharedVecEnv", "SharedVectorEnv"), "shared"),
}
_CLASSES = {
    "stable_baselines3": {"sync": "DummyVecEnv", "async": "SubprocVecEnv"},
    "torchrl": {"sync": "SerialEnv", "async": "ParallelEnv"},
    "tianshou": {"sync": "DummyVectorEnv", "async": "SubprocVectorEnv"},
    "gymnasium": {"sync": "SyncVectorEnv", "async": "AsyncVectorEnv"},
}
_SHARED = {"stable_baselines3": "envmeter.SharedVecEnv", "gymnasium": "envmeter.SharedVectorEnv"}


@dataclass(frozen=True)
class Setup:
    library: str
    backend: str
    envs: int
    step_s: float
    """The time of one environment's step, including its share of the resets."""
    waiting_share: float
    """The share of `step_s` that is spent waiting, and so needs no core."""
    observed_bytes: int
    acting_s: float
    """The time to choose the actions for one batch."""
    vector: str | None = None
    """The vector's class, with the module that defines it."""

    def class_of(self, backend: str) -> str | None:
        """Return the vector class for a backend in the run's library, or None if it has none."""
        return _SHARED.get(self.library) if backend == "shared" else _CLASSES[self.library][backend]


def setup_of(run: Run, split: Split) -> Setup | None:
    """Describe how the run steps its environments.

    Return None unless it steps single environments, alone or in a vector class that we know.
    """
    main, last, workers = split.splitter.main, run.timeline[-1], run.workers
    names = [layer.rpartition(".")[2] for layer in main.layers]
    packages = [layer.partition(".")[0] for layer in main.layers]
    backend = next((_BACKENDS[name] for name in names if name in _BACKENDS), None)
    if main.is_single or backend is None:
        backend = "loop" if main.size == 1 and {"gymnasium", "torchrl"} & {*packages} else None
    library = "stable_baselines3" if "SharedVecEnv" in names else "gymnasium"
    library = next((package for package in packages if package in _CLASSES), library)
    samples = last.samples + workers.samples
    if backend is None or not samples:
        return None
    cpu_s, waiting_s = last.cpu_s + workers.cpu_s, last.waiting_s + workers.waiting_s
    if backend in ("loop", "sync"):
        env_s = (main.inner_s or main.step_s) + main.reset_s
        step_s = env_s / main.steps
    else:  # A worker's wall time is not used, since it includes waiting for a core.
        step_s = (cpu_s + waiting_s) / samples + workers.reset_s / max(workers.calls, 1)
    return Setup(
        library,
        backend,
        main.size,
        step_s,
        waiting_share=waiting_s / ((cpu_s + waiting_s) or 1.0),
        observed_bytes=max(last.observed_bytes, workers.observed_bytes),
        acting_s=split.spent.acting / split.spent.calls,
        vector=next((c for c in main.layers if c.rpartition(".")[2] in _BACKENDS), None),
    )
