"""A private view of the user's project: workers read its files, and their writes go elsewhere.

It is Linux's overlay file system. So paths stay the same, and it holds for native code and for
other programs too, whatever the project's size.
"""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CLOSE_S = 0.5
HOLDER = Path(__file__).with_name("overlay_holder.py")


@dataclass(frozen=True)
class Overlay:
    changes: dict[Path, Path]
    """A covered place -> the folder that gets what workers write there."""
    enter: list[str]
    """The words to put before a command, to run it inside the view."""
    holder: "subprocess.Popen[str]"

    def changed_files(self) -> dict[Path, Path]:
        """Map each file that was written, replaced or removed to what stands for it."""
        return {
            place / Path(folder, name).relative_to(layer): Path(folder, name)
            for place, layer in self.changes.items()
            for folder, _, names in os.walk(layer)
            for name in names
        }

    def close(self) -> None:
        """Let go of the view. Linux then flushes the disk, which is not worth a long wait."""
        (ending := threading.Thread(target=self.holder.communicate, daemon=True)).start()
        ending.join(CLOSE_S)


def mount(places: list[Path], scratch: Path, writable: Iterable[Path]) -> Overlay | None:
    """Cover the project, which is the first of the places. Return None if that is not allowed.

    The paths in `writable` stay the real ones.
    """
    nsenter, layers = shutil.which("nsenter"), scratch / "overlay"
    if sys.platform != "linux" or nsenter is None or scratch.is_relative_to(places[0]):
        return None
    changes = {place: layers / str(number) for number, place in enumerate(places)}
    with suppress(OSError):
        holder = subprocess.Popen(
            [sys.executable, "-I", "-S", HOLDER, layers, *places, "--", *writable],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )
        assert holder.stdout is not None
        namespaces = holder.stdout.readline().split()
        enter = [nsenter, f"--target={holder.pid}", *namespaces, "--wd", "--"]
        if namespaces and subprocess.run([*enter, "true"], capture_output=True).returncode == 0:
            return Overlay(changes, enter, holder)
        holder.communicate()
    return None
