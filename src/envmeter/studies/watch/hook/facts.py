"""What the hook reads about an environment, and about the process that it is in."""

from __future__ import annotations

import resource
import sys
import time
from contextlib import suppress
from typing import Any

_LIBRARIES = (
    "torch",
    "jax",
    "tensorflow",
    "ray",
    "gymnax",
    "brax",
    "jumanji",
    "pgx",
    "craftax",
    "mujoco_playground",
)
_ASYNC = 0x80
"""The value of `inspect.CO_COROUTINE`. Importing `inspect` would slow every process's start."""
_OF_THREAD = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)


def own(env: Any, name: str) -> Any:
    """Read an attribute without a wrapper's forwarding, which may warn or raise."""
    with suppress(Exception):
        return object.__getattribute__(env, name)
    return None


def is_async(function: Any) -> bool:
    return bool(function.__code__.co_flags & _ASYNC)


def layers(env: Any) -> list[Any]:
    """List an environment's wrappers and itself, from the outermost in."""
    found: list[Any] = []
    while env is not None and len(found) < 20:
        found.append(env)
        inner = (own(env, name) for name in ("venv", "env", "base_env"))
        env = next((wrapped for wrapped in inner if hasattr(type(wrapped), "step")), None)
    return found


def size(env: Any, is_single: bool) -> int:
    """Return the number of environments that one call steps.

    A batched simulator is a single environment by its class, and has `num_envs` under its wrappers.
    """
    config, batch = own(env, "config"), own(env, "batch_size")
    if not is_single and isinstance(config, dict) and "batch_size" in config:  # EnvPool.
        return int(config["batch_size"])
    if not is_single and hasattr(batch, "numel"):  # TorchRL.
        return int(batch.numel())
    sizes = (own(layer, name) for layer in layers(env) for name in ("num_envs", "env_num"))
    return next((int(size) for size in sizes if hasattr(size, "__index__") and size), 1)


def bytes_of(observation: Any) -> int:
    if isinstance(observation, dict):
        return sum(map(bytes_of, observation.values()))
    return int(getattr(observation, "nbytes", 0))


def surroundings() -> dict[str, Any]:
    """Return which known libraries this process has imported, and whether it uses CUDA."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    libraries = [name for name in _LIBRARIES if name in sys.modules]
    return {"libraries": libraries, "uses_gpu": bool(cuda and cuda.is_initialized())}


def candidates() -> list[str]:
    """List up to five classes in the main script that have `step` and `reset`."""
    values = vars(sys.modules["__main__"]).values()
    kinds = {value if isinstance(value, type) else type(value) for value in values}
    return sorted(k.__name__ for k in kinds if hasattr(k, "step") and hasattr(k, "reset"))[:5]


def times_blocked() -> int:
    """Return how often this thread has blocked: its voluntary context switches."""
    return resource.getrusage(_OF_THREAD).ru_nvcsw


def reference_s() -> float:
    """Time a fixed piece of work, to tell a machine that slows down from a run that does."""
    start = time.perf_counter()
    sum(range(2000))
    return time.perf_counter() - start
