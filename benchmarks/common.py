"""What the benchmarks share. Each prints Markdown tables, as docs/figures.md holds them."""

import os
import random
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
from envmeter.engine.timing.probe import Assignment
from envmeter.engine.timing.worker_group import Pace, WorkerGroup
from envmeter.model.case import Case, Play, Target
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
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for benchmark in benchmarks:
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                print(f"\n### {benchmark.__name__}\n\n{benchmark.__doc__}\n", flush=True)
                benchmark()


def repeats(count):
    return range(count)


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


def seconds_of(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def largest_process(root):
    try:
        return max(each.memory_info().rss for each in [root, *root.children()])
    except psutil.Error:
        return 0


def value(report, table, metric, **case):
    rows = (each for each in report.tables[table] if case.items() <= each.case.items())
    return next(rows).metrics[metric]


@contextmanager
def groups_of(address, backend="loop", workers=1, envs=1, python=None, **play):
    """Yields a function that starts a case's workers, just as `throughput` does for a round."""
    with LocalHost(60) as host:
        run = Context(host, Recorder(new_header("throughput", BaseOptions())), NoProgress())
        subject = Case(Target(address, python=python), play=Play(**play))
        found = discover(run, subject, 0, ["sync", backend], concurrency=False)
        case = replace(subject, backend=backend, workers=workers, envs=envs)

        def start(seed, duration, **pace):
            part = Assignment(0, 1, 0, seed)
            group = WorkerGroup(
                run, host, sweep.prepared(case, found), found, Pace(duration, **pace), part
            )
            for number in range(group.processes):
                group.launch(number, describe=False)
            group.warm_up()
            return group

        yield start


def interleaved(address, cases, rounds, duration):
    """The rates of each (backend, workers, envs) over rounds, in each of which they take turns."""
    with ExitStack() as stack:
        starts = [stack.enter_context(groups_of(address, *case)) for case in cases]
        rates = []
        for seed in range(rounds):
            groups = [start(seed, duration, latencies=False) for start in starts]
            interleaving.interleave(groups, random.Random(seed))
            rates.append(list(map(rate_of, groups)))
    return list(zip(*rates, strict=True))


def ppo_rate(vector, steps=4096):
    """Steps a second of Stable-Baselines3's PPO with its default network, on one torch thread."""
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    with closing(vector):
        model = PPO("MlpPolicy", vector, n_steps=max(2048 // vector.num_envs, 2), device="cpu")
        start = time.perf_counter()
        return model.learn(steps).num_timesteps / (time.perf_counter() - start)


def rate_of(group):
    timing = group.finish()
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
    with groups_of(**case) as start:
        for seed in repeats(rounds):
            others = [Rival(each, duration, slice_s, case.get("python")) for each in rivals]
            group = start(seed, duration, shortest_slice_s=slice_s, latencies=False)
            if pin:
                group.pin(cpu := min(os.sched_getaffinity(0)))
                for other in others:
                    os.sched_setaffinity(other.pid, {cpu})
            interleaving.interleave([group, *others], random.Random(seed))
            rates.append([rate_of(group), *(other.close() for other in others)])
    return list(zip(*rates, strict=True))
