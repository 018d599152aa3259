"""The script that a worker's interpreter runs: `python boot.py REQUESTS REPLIES`.

It loads envmeter by file path, so the interpreter needs no envmeter of its own and sees none of
our other packages. Children that multiprocessing spawns run the top of this file too.
"""

import sys
import time
from importlib import import_module

STAMPS = [time.perf_counter()]
"""Two moments: when the interpreter was up, and when the standard modules had been imported."""


def load_standard_library() -> None:
    """Load and time modules that `startup` must count: NumPy and Gymnasium load them too."""
    import copy, dataclasses, inspect, json, numbers, pathlib, random, threading, typing  # noqa: E401, F401, I001

    STAMPS.append(time.perf_counter())


def load_package() -> None:
    """Import envmeter from this file's location, without putting its parent on `sys.path`."""
    from importlib.util import module_from_spec, spec_from_file_location
    from pathlib import Path

    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if entry != str(here)]
    spec = spec_from_file_location("envmeter", here.parent / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["envmeter"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)


load_standard_library()
load_package()
import_module("envmeter.file_access").watch()

if __name__ == "__main__":
    from envmeter.worker.server import serve

    requests, replies = map(int, sys.argv[1:])
    del sys.argv[1:]  # Simulators parse the command line when they are imported.
    serve(requests, replies)
