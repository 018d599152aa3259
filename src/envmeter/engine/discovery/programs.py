"""Notes the compiled libraries that a worker loads, and the programs that it starts."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from envmeter.model.paths import is_in_package

_STARTS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system")
_SYSTEM = tuple(
    f"{prefix}/{folder}"
    for prefix in ("", "/usr", sys.prefix, sys.base_prefix)
    for folder in ("lib/", "lib64/", "bin/", "sbin/")
)


class ProgramLog:
    """Logs the programs that this process starts, through an audit hook that is never removed."""

    def __init__(self) -> None:
        self._words: set[str] = set()
        sys.addaudithook(self._on_event)

    def files(self) -> list[str]:
        """List the programs and libraries that are not the system's or an installed package's."""
        jars = (word for word in self._words if word.endswith(".jar"))
        started = filter(None, map(shutil.which, self._words))
        files = {os.path.realpath(file) for file in (*jars, *started, *_mapped_code())}
        user_files = (f for f in files if not is_in_package(f) and not f.startswith(_SYSTEM))
        return sorted(f for f in user_files if not f.endswith(".py"))

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _STARTS:
            return
        with suppress(TypeError, ValueError):
            command = arguments[0] if event == "os.system" else arguments[1]
            parts = [command] if isinstance(command, str | bytes | os.PathLike) else command
            folder = os.fsdecode(arguments[2] or "") if event == "subprocess.Popen" else ""
            for part in map(os.fsdecode, parts):  # A part may be a shell's whole command.
                words = {part, *(word.strip("'\"") for word in part.split()[:20])}
                self._words |= {os.path.join(folder, w) if "/" in w else w for w in words}  # noqa: PTH118


def _mapped_code() -> list[str]:
    """List the files that are mapped into this process as executable."""
    with suppress(OSError):
        lines = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().split("\n"))
        return [
            columns[5]
            for columns in lines
            if len(columns) == 6 and "x" in columns[1] and columns[5][0] == "/"
        ]
    return []
