"""Helpers for environments that use PyTorch tensors: device placement and synchronisation."""

import sys
from collections.abc import Callable, Mapping
from typing import Any


def synchronise() -> None:
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        torch.cuda.synchronize()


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
