"""Stacks with their native frames, sampled from outside by py-spy."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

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
    program = shutil.which("py-spy") or shutil.which("py-spy", path=Path(sys.executable).parent)
    if program is None:
        raise UsageError(f"--native needs py-spy: {sys.executable} -m pip install py-spy")
    return program


def sample(worker: LocalWorker, seconds: float, folder: Path) -> list[Stack] | Failure:
    file, log = folder / "stacks", folder / "py-spy.log"
    words = f"record --native --idle --function --full-filenames --format raw --rate {RATE}".split()
    whole_s = max(round(seconds), 1)
    worker.call(ProfileProbe.admit_tracer, os.getpid())
    with log.open("wb") as output:
        spy = subprocess.Popen(
            [find(), *words, "--duration", str(whole_s), "--pid", str(worker.pid), "-o", file],
            env=os.environ | {reaper.MARK: worker.mark},  # So that it ends when the worker does.
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + whole_s + worker.timeout
        while spy.poll() is None and time.monotonic() < deadline:
            worker.call(ProfileProbe.keep_stepping, 0.2)
    finally:
        spy.kill()
    if spy.wait() == 0 and file.exists() and (stacks := parse(file.read_text(errors="replace"))):
        return stacks
    said = " ".join(log.read_text(errors="replace").split())[:300]
    refused = re.search("permi|ptrace|root", said, re.IGNORECASE)
    return Failure("unsupported", _NOT_ALLOWED if refused else f"py-spy gave no stacks: {said}")


def parse(collapsed: str) -> list[Stack]:
    """Only the samples taken while the environment ran, from the adapter's loop downwards."""
    stacks = []
    for line in collapsed.splitlines():
        text, _, count = line.rpartition(" ")
        frames = [
            m.groups() if (m := _FRAME.fullmatch(each)) else (each, "") for each in text.split(";")
        ]
        loop = next((at for at, (name, _) in enumerate(frames) if name.endswith("advance")), None)
        if loop is not None and count.isdigit():
            kept = (
                f"{Path(file).name}:{name}" for name, file in frames[loop:] if not is_internal(file)
            )
            stacks.append(Stack(tuple(kept), int(count) / RATE))
    return stacks
