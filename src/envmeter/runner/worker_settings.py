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
    """Return a worker's `sys.path`: its folder, and our own path if it uses our interpreter."""
    inherited = [str(Path(entry).absolute()) for entry in sys.path] if target.python is None else []
    return [target.folder or str(Path.cwd()), *inherited]


def variables(python: str | None) -> dict[str, str]:
    """Return a worker's environment variables.

    If `python` names another interpreter, nothing that points into our venv is passed on.
    Its own venv is activated instead, since the environment may run programs from there.
    """
    # Output is unbuffered, so that the last lines before a crash reach the log.
    environ = {**TELEMETRY_OFF, **_SHARE_THE_GPU, **os.environ, "PYTHONUNBUFFERED": "1"}
    if python is not None:
        our_folders = {Path(envmeter.__file__).parent.parent, Path(sysconfig.get_path("purelib"))}
        entries = environ.pop("PYTHONPATH", "").split(os.pathsep)
        user_entries = [
            entry for entry in entries if entry and Path(entry).absolute() not in our_folders
        ]
        if user_entries:
            environ["PYTHONPATH"] = os.pathsep.join(user_entries)
        for name in ("PYTHONHOME", "VIRTUAL_ENV"):
            environ.pop(name, None)
        environ |= _activation(Path(python).parent, environ.get("PATH", os.defpath))
    return environ


def _activation(programs: Path, path: str) -> dict[str, str]:
    """Return the variables that activate the venv or conda environment whose `bin` this is."""
    for sign, variable in (("pyvenv.cfg", "VIRTUAL_ENV"), ("conda-meta", "CONDA_PREFIX")):
        if (programs.parent / sign).exists():
            return {"PATH": f"{programs}{os.pathsep}{path}", variable: str(programs.parent)}
    return {}
