"""What the benchmarks share. Each prints Markdown tables, as docs/figures.md holds them."""

import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from envmeter import stats
from envmeter.engine.context import Context, new_header
from envmeter.engine.discovery.plan import discover
from envmeter.engine.timing import interleaving, sweep
from envmeter.engine.timing.pace import Pace
from envmeter.engine.timing.parents import Parents
from envmeter.engine.timing.probe import Assignment
from envmeter.engine.timing.windows import TimedWindow
from envmeter.engine.timing.worker_group import WorkerGroup
from envmeter.model.case import Case, PoolSetup, Target
from envmeter.model.recorder import Recorder
from envmeter.options.model import BaseOptions
from envmeter.runner.local_host import LocalHost
from envmeter.runner.progress import NoProgress

HERE = Path(__file__).resolve().parent
SUBJECTS = f"{HERE}/subjects.py"
VENVS = Path(sys.prefix).parent / ".venvs"
ENVMETER = [sys.executable, "-m", "envmeter"]
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def main(*benchmarks):
    """Run those that are named on the command line, or all, in a folder of their own."""
    # A shell's background job ignores Ctrl-C, and so would the programs that we send it to.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for benchmark in benchmarks:
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                print(f"\n### {benchmark.__name__}\n\n{benchmark.__doc__}\n", flush=True)
                benchmark()


def heading(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def interval(estimate, digits=3):
    value, low, high = estimate
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def ratio(base, new, digits=3):
    return interval(stats.paired_ratio(base, new), digits)


def seconds_of(command, check=True):
    start = time.perf_counter()
    subprocess.run(command, check=check, capture_output=True)
    return time.perf_counter() - start


def largest_process(root):
    try:
        return max(each.memory_info().rss for each in [root, *root.children()])
    except psutil.Error:
        return 0


def value(report, table, metric, **case):
    rows = (each for each in report.tables[table] if case.items() <= each.case.items())
    return next(rows).metrics[metric]


def cpu_for(number):
    cpus = sorted(os.sched_getaffinity(0))
    return cpus[number % len(cpus)]


@contextmanager
def windows_of(address, backend="loop", workers=1, envs=1, python=None, batch_size=None):
    """Yield a function that starts a case's workers and gives its window, as a round does."""
    with LocalHost(60) as host:
        run = Context(host, Recorder(new_header("throughput", BaseOptions())), NoProgress())
        subject = Case(Target(address, python=python), pool=PoolSetup(batch_size))
        found = discover(run, subject, 0, ["sync", backend], concurrency=False, episode_s=1.0)
        case = sweep.prepared(replace(subject, backend=backend, workers=workers, envs=envs), found)
        parents = Parents(run, {None: found})

        def start(seed, duration, *, fork=False, renew=True, whole=False, **pace):
            if fork and renew:
                parents.retire()
                parents.prepare([case], most_rounds=2)
            part = Assignment(0, 1, 0, seed, paired=True)
            group = WorkerGroup(
                run, host, case, found, Pace(duration, latencies=False, **pace), part
            )
            for number in range(group.processes):
                group.launch(number, describe=False, parent=parents.of(case) if fork else None)
            assert parents.of(case) or not fork, "it cannot be forked"
            group.warm_up()
            return TimedWindow(group, duration, 60 if whole else 0, cpu_for(seed))

        yield start


def interleaved(address, cases, rounds, duration):
    """The rates of each (backend, workers, envs) over rounds, in each of which they take turns."""
    with ExitStack() as stack:
        starts = [stack.enter_context(windows_of(address, *case)) for case in cases]
        rates = []
        for seed in range(rounds):
            windows = [start(seed, duration, fork=True) for start in starts]
            interleaving.interleave(windows, random.Random(seed))
            rates.append(list(map(rate_of, windows)))
    return list(zip(*rates, strict=True))


def ppo_rates(vectors, turns):
    """Steps a second of Stable-Baselines3's PPO on each vector, an update at a time and in turns.

    It has its default network and one torch thread, and 2,048 steps in each update.
    """
    import torch
    from stable_baselines3 import PPO

    def one_update(model):
        start = time.perf_counter()
        model.learn(1, reset_num_timesteps=False)
        return model.n_steps * model.n_envs / (time.perf_counter() - start)

    torch.set_num_threads(1)
    with ExitStack() as stack:
        vectors = [stack.enter_context(closing(each)) for each in vectors]
        models = [PPO("MlpPolicy", v, n_steps=2048 // v.num_envs, device="cpu") for v in vectors]
        rates = [list(map(one_update, models)) for _ in range(turns + 1)]
    return list(zip(*rates[1:], strict=True))


def rate_of(window):
    ((group, timing),) = window.outcomes().items()
    group.close()
    assert group.failure is None, group.failure.text()
    return timing.rate


class Rival:
    """A loop from handwritten.py, in a process without envmeter, to interleave with a group."""

    def __init__(self, arguments, duration, slice_s, python=None):
        self._process = subprocess.Popen(
            [python or sys.executable, HERE / "handwritten.py", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.pid, self._duration, self._slice_s = self._process.pid, duration, slice_s
        self.stride = slice_s / duration
        self._calls = 2
        for _ in range(10):  # Warms it up, and finds the calls that fill a slice.
            self.steps = self.seconds = 0
            self.run_slice()
        self.steps = self.seconds = 0

    @property
    def progress(self):
        return self.seconds / self._duration

    def run_slice(self):
        print(self._calls, file=self._process.stdin, flush=True)
        while not (line := self._process.stdout.readline()).startswith("did"):
            assert line, "the hand-written loop died"
        steps, seconds = map(float, line.split()[1:])
        self.steps += steps
        self.seconds += seconds
        self._calls = max(2, round(self._calls * min(self._slice_s / seconds, 8)))

    def close(self):
        self._process.communicate()
        return self.steps / self.seconds


def beside(case, rivals, rounds=8, duration=0.5, slice_s=0.02, pin=True):
    """Rates over fresh processes: envmeter's first, then each rival's. They take equal turns."""
    rates = []
    with windows_of(**case) as start:
        for seed in range(rounds):
            others = [Rival(each, duration, slice_s, case.get("python")) for each in rivals]
            window = start(seed, duration, shortest_slice_s=slice_s)
            if pin:
                window.groups[0].pin(cpu := cpu_for(seed))
                for other in others:
                    os.sched_setaffinity(other.pid, {cpu})
            interleaving.interleave([window, *others], random.Random(seed))
            rates.append([rate_of(window), *(other.close() for other in others)])
    return list(zip(*rates, strict=True))


@contextmanager
def server(program):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [sys.executable, *program, "--port", str(port)], stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(300):
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"ws://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()
