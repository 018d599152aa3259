"""A private view of the user's project: workers read its files, and their writes go elsewhere.

It uses Linux's overlay file system. So paths stay the same, and it covers native code and other
programs too, whatever the project's size.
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
        """Map each file that was written, replaced or removed to its entry in the upper layer."""
        return {
            place / Path(folder, name).relative_to(layer): Path(folder, name)
            for place, layer in self.changes.items()
            for folder, _, names in os.walk(layer)
            for name in names
        }

    def close(self) -> None:
        """Unmount the overlay. Linux then flushes the disk, so this waits for only `CLOSE_S`."""
        ending = threading.Thread(target=self.holder.communicate, daemon=True)
        ending.start()
        ending.join(CLOSE_S)


def mount(places: list[Path], scratch: Path, writable: Iterable[Path]) -> Overlay | None:
    """Mount an overlay on each of `places`, or return None if this machine does not allow it.

    The first place is the project. The paths in `writable` stay the real ones.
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
