"""Times every import, even those through `importlib.import_module`, unlike `-X importtime`."""

import importlib._bootstrap as bootstrap
import threading
import time
from typing import Any


class ImportTimer:
    """Wraps importlib's `_find_and_load`, which every import of a new module passes through."""

    def __init__(self) -> None:
        self.modules: dict[str, tuple[float, float]] = {}
        """Name -> its own and its cumulative seconds."""
        self.seconds = 0.0
        """The total time in imports so far."""
        self.ours_s = 0.0
        """The part of `seconds` that was spent importing envmeter's own modules."""
        self._thread = threading.get_ident()
        self._load = bootstrap._find_and_load  # type: ignore[attr-defined]
        bootstrap._find_and_load = self._timed  # type: ignore[attr-defined]

    def _timed(self, name: str, importer: Any) -> Any:
        if threading.get_ident() != self._thread:
            return self._load(name, importer)
        before, start = self.seconds, time.perf_counter()
        try:
            return self._load(name, importer)
        finally:
            cumulative = time.perf_counter() - start
            own_s = cumulative - (self.seconds - before)
            self.seconds = before + cumulative
            if name.partition(".")[0] == "envmeter":
                self.ours_s += own_s
            elif cumulative > self.modules.get(name, (0.0, 0.0))[1]:
                self.modules[name] = (own_s, cumulative)
