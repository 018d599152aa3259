"""Follows the range of each observed value, to find those that never change or are very large."""

from typing import Any

from envmeter.play.values import digest, leaves

MOST_VALUES = 1024
"""A larger array is an image or a grid. Some of its cells are bound to stay the same."""
TOO_LARGE = 1000.0
_UNSEEN = ""


class Ranges:
    def __init__(self, batched: bool) -> None:
        self._batched = batched
        self._bounds: dict[str, tuple[Any, Any]] = {}
        self._images: dict[str, str | None] = {}
        """The digest of each large array, or None once it has changed."""

    def add(self, observation: Any) -> None:
        for path, leaf in leaves(observation):
            if getattr(getattr(leaf, "dtype", None), "kind", "O") not in "iuf":
                continue
            single = leaf[0] if self._batched and leaf.ndim else leaf
            if single.size > MOST_VALUES or single.ndim > 1:
                if (first := self._images.get(path, _UNSEEN)) is not None:
                    now = digest(leaf)
                    self._images[path] = now if first in (_UNSEEN, now) else None
            elif single.dtype.kind == "f":  # Whole numbers are often flags, masks or codes.
                self._widen(path, leaf)

    def constant(self) -> list[str]:
        names = [f"observation{path}" for path, first in self._images.items() if first is not None]
        for path, (low, high) in self._bounds.items():
            same = (low == high).reshape(-1).tolist()
            names += [_name(path, low, index) for index, flag in enumerate(same) if flag]
        return names

    def too_large(self) -> str | None:
        sizes = (
            (size, _name(path, low, index))
            for path, (low, high) in self._bounds.items()
            for bound in (low, high)
            for index, size in enumerate(abs(bound).reshape(-1).tolist())
        )
        size, name = max(sizes, default=(0.0, ""))
        return f"{name} reaches a size of {size:,.0f}" if TOO_LARGE <= size < float("inf") else None

    def _widen(self, path: str, leaf: Any) -> None:
        import numpy as np

        low, high = (leaf.min(0), leaf.max(0)) if self._batched and leaf.ndim else (leaf, leaf)
        before = self._bounds.get(path, (low, high))
        if np.shape(before[0]) == np.shape(low):
            self._bounds[path] = np.minimum(before[0], low), np.maximum(before[1], high)


def _name(path: str, array: Any, index: int) -> str:
    return f"observation{path}" + (f"[{index}]" if array.ndim else "")
