"""The import path and the environment variables that a worker starts with."""

import os
import sys
import sysconfig
from pathlib import Path

import envmeter
from envmeter.model import Target
from envmeter.model.telemetry import TELEMETRY_OFF

# By default, each JAX process claims three quarters of a GPU, so a second one could not start.
_SHARE_THE_GPU = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


def import_path(target: Target) -> list[str]:
    """The current folder and, if the worker uses our own interpreter, our `sys.path`."""
    inherited = [str(Path(each).absolute()) for each in sys.path] if target.python is None else []
    return [target.folder or str(Path.cwd()), *inherited]


def variables(python: str | None) -> dict[str, str]:
    """The worker's environment. Another interpreter gets nothing that points into our venv."""
    # Unbuffered, so that the last output before a crash reach the log.
    found = {**TELEMETRY_OFF, **_SHARE_THE_GPU, **os.environ, "PYTHONUNBUFFERED": "1"}
    if python is not None:
        ours = {Path(envmeter.__file__).parent.parent, Path(sysconfig.get_path("purelib"))}
        entries = found.pop("PYTHONPATH", "").split(os.pathsep)
        theirs = [each for each in entries if each and Path(each).absolute() not in ours]
        found |= {"PYTHONPATH": os.pathsep.join(theirs)} if theirs else {}
        for name in ("PYTHONHOME", "VIRTUAL_ENV"):
            found.pop(name, None)
    return found
