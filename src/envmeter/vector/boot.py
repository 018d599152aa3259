"""The script that a worker's new interpreter runs: `python boot.py LINK PATH...`.

Unlike a child of `multiprocessing`, it never runs the trainer's script, so that script needs no
`if __name__ == "__main__"` guard.
"""

import sys

if __name__ == "__main__":
    sys.path[:] = sys.argv[2:]  # This comes first, or this folder's files could hide other modules.

import atexit
import json
import os
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path


def load_package() -> None:
    """Load envmeter by its file, since the trainer may have done so too."""
    spec = spec_from_file_location("envmeter", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["envmeter"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)


def exit_quickly() -> None:
    """Skip the interpreter's teardown, which takes a second with PyTorch loaded."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    load_package()
    from envmeter.vector import worker

    atexit.register(exit_quickly)  # It is registered first, and so runs after all other handlers.
    worker.serve(worker.Link(**json.loads(sys.argv[1])))
