"""Samples the worker's stacks with py-spy, native frames included."""

import os
import re
import shutil
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, Popen

from envmeter.errors import UsageError
from envmeter.model import Failure
from envmeter.runner import reaper
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.profile.probe import ProfileProbe, Stack
from envmeter.worker.failures import is_internal

RATE = 200

_FRAME = re.compile(r"(.*) \((.*?)(?::\d+)?\)")
_NOT_ALLOWED = (
    "py-spy is not allowed to attach to the worker. On Linux, run as root, or set "
    "kernel.yama.ptrace_scope to 0 or 1; in a container, add the SYS_PTRACE capability."
)


def find() -> str:
    """Return the path of py-spy, or raise `UsageError` if it is not installed."""
    program = shutil.which("py-spy") or shutil.which("py-spy", path=Path(sys.executable).parent)
    if program is None:
        raise UsageError(f"--native needs py-spy: {sys.executable} -m pip install py-spy")
    return program


def sample(worker: LocalWorker, seconds: float, folder: Path) -> list[Stack] | Failure:
    """Run py-spy on the worker for about `seconds`, while the worker keeps stepping."""
    file, log = folder / "stacks", folder / "py-spy.log"
    flags = f"record --native --idle --function --full-filenames --format raw --rate {RATE}".split()
    duration_s = max(round(seconds), 1)
    worker.call(ProfileProbe.allow_ptrace, os.getpid())
    flags += ["--duration", str(duration_s), "--pid", str(worker.pid), "-o", str(file)]
    env = os.environ | {reaper.MARK: worker.mark}  # The mark makes py-spy end when the worker does.
    with log.open("wb") as output:
        spy = Popen([find(), *flags], env=env, stdin=DEVNULL, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + duration_s + worker.timeout
        while spy.poll() is None and time.monotonic() < deadline:
            worker.call(ProfileProbe.keep_stepping, 0.2)
    finally:
        spy.kill()
    if spy.wait() == 0 and file.exists() and (stacks := parse(file.read_text(errors="replace"))):
        return stacks
    log_text = " ".join(log.read_text(errors="replace").split())[:300]
    refused = re.search("permi|ptrace|root", log_text, re.IGNORECASE)
    return Failure("unsupported", _NOT_ALLOWED if refused else f"py-spy gave no stacks: {log_text}")


def parse(collapsed: str) -> list[Stack]:
    """Parse collapsed stacks. Keep those inside the adapter's step loop, from that frame down."""
    stacks = []
    for line in collapsed.splitlines():
        text, _, count = line.rpartition(" ")
        entries = text.split(";")
        frames = [
            m.groups() if (m := _FRAME.fullmatch(entry)) else (entry, "") for entry in entries
        ]
        loop = next(
            (depth for depth, (name, _) in enumerate(frames) if name.endswith("advance")), None
        )
        if loop is not None and count.isdigit():
            inner = frames[loop:]
            frame_names = (
                f"{Path(file).name}:{name}" for name, file in inner if not is_internal(file)
            )
            stacks.append(Stack(tuple(frame_names), int(count) / RATE))
    return stacks
