"""Finds the interpreter that `--python` names."""

import os
import shutil
import subprocess
from pathlib import Path

from envmeter.errors import UsageError

OLDEST = (3, 10)
ANSWER_S = 5


def find_interpreter(python: str) -> str:
    """Return a working interpreter's absolute path, given its path, name or venv folder."""
    given = os.path.expanduser(python)  # noqa: PTH111 - A Path would drop a leading "./".
    program = None if "\0" in given else shutil.which(given) or shutil.which(f"{given}/bin/python")
    if program is None:
        raise UsageError(f"{python} is no program. Name an interpreter, such as .venv/bin/python.")
    # Not resolved: a venv's interpreter is a link, and only the link knows its venv.
    path = str(Path(program).absolute())
    command = [path, "-S", "-c", "import sys; print('version %d %d' % sys.version_info[:2])"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=ANSWER_S, check=True
        )
        word, major, minor = done.stdout.split()[-3:]
        version = (int(major), int(minor)) if word == b"version" else None
    except (OSError, subprocess.SubprocessError, ValueError):
        version = None
    if version is None:
        raise UsageError(f"{python} is no Python interpreter. Name one, such as .venv/bin/python.")
    if version < OLDEST:
        major_minor = ".".join(map(str, version))
        raise UsageError(f"{python} is Python {major_minor}; workers need 3.10 or later.")
    return path
