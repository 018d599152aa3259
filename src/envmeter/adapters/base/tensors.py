"""Helpers for environments that use PyTorch tensors: device placement and synchronisation."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


def synchronise() -> None:
    """Wait for every CUDA device that this process uses. Waiting for another would start it."""
    for device in _cuda_devices_in_use():
        sys.modules["torch"].cuda.synchronize(device)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch's global generators for a while, without starting CUDA."""
    torch, devices = sys.modules["torch"], _cuda_devices_in_use()
    with torch.random.fork_rng(devices=devices):
        # `torch.manual_seed` would also seed the other devices, and nothing would restore those.
        for generator in (
            torch.default_generator,
            *(torch.cuda.default_generators[d] for d in devices),
        ):
            generator.manual_seed(seed)
        yield


def _cuda_devices_in_use() -> list[int]:
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        return []
    return [d for d in range(torch.cuda.device_count()) if torch._C._cuda_hasPrimaryContext(d)]


def cuda_version() -> str | None:
    torch = sys.modules.get("torch")
    return None if torch is None else torch.version.cuda


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def actions_like(observation: Any) -> Callable[[Any], Any]:
    """Return a function that moves an action to the observation's device, if that is a tensor."""
    while isinstance(observation, Mapping) and observation:
        observation = next(iter(observation.values()))
    if not is_tensor(observation):
        return lambda action: action

    def convert(action: Any) -> Any:
        if isinstance(action, Mapping):
            return {key: convert(part) for key, part in action.items()}
        if isinstance(action, tuple):
            return tuple(map(convert, action))
        return sys.modules["torch"].as_tensor(action, device=observation.device)

    return convert


def to_host(value: Any) -> Any:
    return value.detach().cpu().numpy() if is_tensor(value) else value


def all_to_host(value: Any) -> Any:
    """Turn each tensor in a value into an array, in dicts and tuples too."""
    if isinstance(value, Mapping):
        return {key: all_to_host(part) for key, part in value.items()}
    return tuple(map(all_to_host, value)) if type(value) is tuple else to_host(value)


def row_on_host(batch: Any, index: int) -> Any:
    """Take one row of a tensor, or of each in a dict."""
    if isinstance(batch, Mapping):
        return {key: row_on_host(part, index) for key, part in batch.items()}
    return to_host(batch[index])


def stack_to_host(tensors: list[Any]) -> Any:
    return to_host(sys.modules["torch"].stack(tensors))
