"""Which Python a worker runs on, and what it may import."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import envmeter
from envmeter.errors import UsageError
from envmeter.model.case import Target
from envmeter.model.telemetry import TELEMETRY_OFF

OLDEST = (3, 10)
ANSWER_S = 5


def find(python: str) -> str:
    """The absolute path of a working interpreter, given its path, its name or its venv's folder."""
    given = os.path.expanduser(python)  # noqa: PTH111 - A Path would drop a leading "./".
    found = None if "\0" in given else shutil.which(given) or shutil.which(f"{given}/bin/python")
    if found is None:
        raise UsageError(f"{python} is no program. Name an interpreter, such as .venv/bin/python.")
    # Not resolved: a venv's interpreter is a link, and only the link knows its venv.
    path = str(Path(found).absolute())
    ask = "import sys; print('version %d %d' % sys.version_info[:2])"
    try:
        done = subprocess.run(
            [path, "-S", "-c", ask],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_S,
            check=True,
        )
        word, major, minor = done.stdout.split()[-3:]
        version = (int(major), int(minor)) if word == b"version" else None
    except (OSError, subprocess.SubprocessError, ValueError):
        version = None
    if version is None:
        raise UsageError(f"{python} is no Python interpreter. Name one, such as .venv/bin/python.")
    if version < OLDEST:
        raise UsageError(
            f"{python} is Python {version[0]}.{version[1]}; workers need 3.10 or later."
        )
    return path


def import_path(target: Target) -> list[str]:
    """Our own interpreter sees what the calling script sees; another, only the current folder."""
    inherited = [str(Path(each).absolute()) for each in sys.path] if target.python is None else []
    return [target.folder or str(Path.cwd()), *inherited]


def variables(python: str | None) -> dict[str, str]:
    """The worker's environment. Another interpreter gets nothing that points into our venv."""
    # Unbuffered, so that the last words before a crash reach the log.
    found = {**TELEMETRY_OFF, **os.environ, "PYTHONUNBUFFERED": "1"}
    if python is not None:
        ours = {Path(envmeter.__file__).parent.parent, Path(sysconfig.get_path("purelib"))}
        entries = found.pop("PYTHONPATH", "").split(os.pathsep)
        theirs = [each for each in entries if each and Path(each).absolute() not in ours]
        found |= {"PYTHONPATH": os.pathsep.join(theirs)} if theirs else {}
        for name in ("PYTHONHOME", "VIRTUAL_ENV"):
            found.pop(name, None)
    return found
