"""Shared memory without a name, which the kernel frees when its last user ends."""

import math
import mmap
import os
import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Layout = Sequence[tuple[tuple[int, ...], np.dtype[Any]]]
"""The shape and the dtype of each of some arrays."""

CACHE_LINE = 64


class SharedFile:
    """A file in memory that a child process inherits. It takes no room in `/dev/shm`."""

    def __init__(self, descriptor: int | None = None) -> None:
        if descriptor is None and hasattr(os, "memfd_create"):
            descriptor = os.memfd_create("envmeter-vector")
        elif descriptor is None:  # macOS.
            with tempfile.TemporaryFile() as file:
                descriptor = os.dup(file.fileno())
        self.descriptor = descriptor
        self._view = memoryview(b"")

    def view(self, size: int) -> memoryview:
        """Return the first `size` bytes. The file grows as needed, and earlier views stay valid."""
        if size > len(self._view):
            length = os.fstat(self.descriptor).st_size
            if length < size:
                os.ftruncate(self.descriptor, length := max(size, 2 * length))
            self._view = memoryview(mmap.mmap(self.descriptor, length))
        return self._view[:size]

    def arrays(self, layout: Layout) -> list[NDArray[Any]]:
        """Lay arrays out in the file. Processes that give the same layout get the same arrays."""
        offsets = [0]
        for shape, dtype in layout:
            lines = math.ceil(math.prod(shape) * dtype.itemsize / CACHE_LINE)
            offsets.append(offsets[-1] + lines * CACHE_LINE)
        memory = self.view(offsets[-1] + 1)
        return [
            np.ndarray(shape, dtype, memory, offset)
            for (shape, dtype), offset in zip(layout, offsets, strict=False)
        ]

    def close(self) -> None:
        """Close the file. Arrays that are still in use keep their part of it mapped."""
        self._view = memoryview(b"")
        os.close(self.descriptor)
