"""The runner's handle on one worker process."""

import json
import os
import select
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace

import psutil

from envmeter.backends.child_processes import DUMP_STACKS
from envmeter.model import Case, Failure, Json, decode, encode
from envmeter.model.trial import Cause
from envmeter.runner import reaper
from envmeter.runner.calls import OutOfTime, WorkerFailed, WorkerHandle
from envmeter.runner.log import Log
from envmeter.runner.process import Start
from envmeter.worker.failures import ending

_TICK_S = 0.2
# On a busy machine the interpreter alone can take longer than a strict --timeout allows a step.
_MIN_START_S = 15.0


OnImports = Callable[[list[str], list[str]], None]


class LocalWorker(WorkerHandle):
    """A worker process on this machine, in its own process group.

    `--python` may name a wrapper that starts the interpreter as its child. The wrapper then leads
    the `group`, and from the worker's first reply on, `pid` and `mark` are the interpreter's. So
    neither the wrapper nor its other children are measured, or taken for the environment's.
    """

    forked = False
    on_imports: OnImports | None = None
    on_progress: Callable[[int], None] | None = None
    """If set, it is told how many more pieces of work the worker has finished."""

    def __init__(self, start: Start, mark: str, log: Log, timeout: float, end: float) -> None:
        self.timeout, self.end = timeout, end
        self.phase = "start"
        self.mark = self._launch_mark = mark
        self.interpreter_mark = f"{mark}python:"
        """The mark that the interpreter gives to the programs that it starts."""
        self._wrapped: psutil.Process | None = None
        self.withheld_tools: set[str] = set()
        self._log = log
        self._buffer = b""
        self._older_pids = frozenset(psutil.pids())
        with ExitStack() as child_ends, ExitStack() as parent_ends:
            parent_ends.callback(log.close)
            their_requests, self._requests = os.pipe()
            child_ends.callback(os.close, their_requests)
            parent_ends.callback(os.close, self._requests)
            self._replies, their_replies = os.pipe()
            child_ends.callback(os.close, their_replies)
            parent_ends.callback(os.close, self._replies)
            self.launched = time.perf_counter()
            self._process = start(their_requests, their_replies, log.descriptor)
            self._descriptors = parent_ends.pop_all()
        self.pid = self.group = self._process.pid
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)

    def post(self, request: Json) -> None:
        data = (json.dumps(request) + "\n").encode()
        with suppress(BrokenPipeError):  # Waiting for the reply will tell how it died.
            while data:
                data = data[os.write(self._requests, data) :]

    def begin_case(self, case: Case) -> None:
        """Have the process drop its probe, and serve another case of the same target."""
        self.launched = time.perf_counter()
        self.post({"case": encode(case)})

    def receive(self) -> Json:
        while True:
            message = json.loads(self._read_line())
            if "result" in message:
                return message["result"]
            if "failure" in message:
                failure = decode(Failure, message["failure"])
                raise WorkerFailed(self._with_evidence(failure))
            if message.get("pid", self.pid) != self.pid:
                self._look_past_wrapper(message["pid"])
            if "imported" in message and self.on_imports:
                self.on_imports(*message["imported"])
            if message.get("done") and self.on_progress:
                self.on_progress(message["done"])
            self.withheld_tools.update(message.get("withheld_tools", ()))
            self.phase = message.get("phase", self.phase)

    def pause(self) -> None:
        self._signal_group(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_group(signal.SIGCONT)

    def processes(self) -> list[psutil.Process]:
        """Return the worker's process, then its descendants."""
        if not self._process.holds_id:
            return []
        try:
            family = [self._wrapped or psutil.Process(self.pid)]
        except psutil.Error:
            return []
        children = defaultdict(list)
        for pid in self._newer_pids():  # psutil's `children` would read every process there is.
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                children[process.ppid()].append(process)
        for member in family:
            family += children.pop(member.pid, ())
        return family

    def request_exit(self, grace_s: float) -> None:
        """Ask the worker to exit, and give it a moment to run its exit handlers."""
        self.post(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_s)

    def kill(self) -> None:
        """Kill the worker and its descendants, from any thread. A waiting call then fails."""
        groups = [self.group] if self._process.holds_id else []
        reaper.end(
            [*self.processes(), *reaper.marked(self._launch_mark, self._newer_pids())], groups
        )

    def release(self) -> None:
        """Reap the killed worker, which frees its process id, and close its descriptors."""
        self._process.reap()
        self._descriptors.close()

    def _newer_pids(self) -> list[int]:
        """List the processes that began after the worker. The reaper's last sweep looks at all."""
        return [pid for pid in psutil.pids() if pid not in self._older_pids and pid != self.pid]

    def _look_past_wrapper(self, pid: int) -> None:
        """Follow the interpreter, unless its `pid` is from a container and means nothing here."""
        for process in self.processes():
            if process.pid == pid:
                self._wrapped, self.pid, self.mark = process, pid, self.interpreter_mark

    def _signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if self._process.holds_id:
                os.killpg(self.group, number)
            # A wrapper such as `timeout` puts the interpreter into another group.
            if self._wrapped and self._wrapped.is_running():
                os.killpg(os.getpgid(self.pid), number)

    def _read_line(self) -> bytes:
        """Wait for the next message. The time-out starts now, so paused time never counts."""
        limit = max(self.timeout, _MIN_START_S) if self.phase == "start" else self.timeout
        ticks_left = limit / _TICK_S
        while b"\n" not in self._buffer:
            self._log.cap()
            if time.monotonic() > self.end:
                raise OutOfTime
            if ticks_left <= 0:
                self._dump_stacks()
                raise self._failed("timeout", f"no sign of life for {limit:g} s")
            if self._poll.poll(min(ticks_left, 1) * _TICK_S * 1000):
                data = os.read(self._replies, 2**16)
                if not data:
                    raise self._died()
                self._buffer += data
            # The worker's children may be keeping the pipe open.
            elif self._process.poll() is not None:
                raise self._died()
            else:
                ticks_left -= 1
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line

    def _died(self) -> WorkerFailed:
        who = "the worker ended, and its --python wrapper" if self._wrapped else "the worker"
        try:
            return self._failed("died", f"{who} {ending(self._process.wait(2))}")
        except subprocess.TimeoutExpired:
            return self._failed("died", "the worker closed its channel to envmeter")

    def _dump_stacks(self) -> None:
        for process in self.processes()[:8]:
            with suppress(psutil.Error):
                if not reaper.is_tracker(process):
                    process.send_signal(DUMP_STACKS)
                    time.sleep(0.05)

    def _failed(self, cause: Cause, message: str) -> WorkerFailed:
        return WorkerFailed(self._with_evidence(Failure(cause, message, self.phase)))

    def _with_evidence(self, failure: Failure) -> Failure:
        if failure.cause not in ("raised", "died", "timeout"):
            return failure
        stack, output = self._log.evidence()
        return replace(failure, stack=failure.stack or stack, log=output)
