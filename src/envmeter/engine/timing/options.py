"""The options of the studies that time steps."""

from typing import Annotated

from annotated_types import Interval

from envmeter.backends.registry import BACKENDS
from envmeter.errors import UsageError
from envmeter.options import (
    RAY_ADDRESS,
    PlayOptions,
    Syntax,
    option,
    types,
)
from envmeter.options.types import (
    Count,
    Envs,
    RoundCount,
    Seconds,
    Workers,
)

BackendName = Annotated[str, types.one_of(BACKENDS)]
CoreIndex = Annotated[int, Interval(ge=0, le=types.MOST_WORKERS)]
Milliseconds = Annotated[Seconds, Syntax("MS")]


class TimingOptions(PlayOptions):
    backend: tuple[BackendName, ...] | None = option(", ".join(BACKENDS), defining=False)
    workers: tuple[Workers, ...] | None = option(
        "Threads, processes, actors or sessions.", defining=False
    )
    envs: tuple[Envs, ...] | None = option(
        "Sizes of a vector, or environments in each worker.", defining=False
    )
    batch_size: Envs | None = option("The batch of envpool-async.  [default: a third]")
    pool_threads: Workers | None = option("EnvPool's thread count.")
    pool_affinity: CoreIndex | None = option("Pin EnvPool's threads to the cores from this one on.")
    rounds: RoundCount | None = option(
        "Fresh processes for each case.  [default: until settled]", defining=False
    )
    duration: Seconds | None = option("The least measured time per case and round.", defining=False)
    no_interleave: bool = option(
        "Never pause a case: run them one after the other.", False, defining=False
    )
    episodes: Count | None = option("Play this many episodes per case and round, for no set time.")
    steps: Count | None = option("Take this many steps per case and round, for no set time.")
    policy_ms: Milliseconds | None = option("Simulate a model: sleep before each batch.")
    ray_address: types.RayAddress | None = option(RAY_ADDRESS)

    def check(self) -> None:
        super().check()
        self.at_most_one("duration", "episodes", "steps")
        self.at_most_one("episode", "trajectories", "policy", "model", "actions", "policy_ms")
        if self.batch_size and self.envs and self.batch_size > min(self.envs):
            raise UsageError(
                f"--batch-size {self.batch_size} is above --envs {min(self.envs)}. "
                "A batch is drawn from the environments, so it cannot be larger."
            )

    def envs_of(self, backend: str) -> tuple[int, ...] | None:
        """Return a backend's `--envs`. A batch size given alone implies three times as many."""
        if not self.envs and self.batch_size and backend == "envpool-async":
            return (3 * self.batch_size,)
        return self.envs
