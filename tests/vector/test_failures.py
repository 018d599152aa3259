"""Whatever goes wrong, the caller hears of it, and no process or memory is left behind."""

import gc
import os
import signal
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from envs.vectored import Troubled

from envmeter import SharedVectorEnv

ACTIONS = np.zeros(4, int)
TRAINER = """
import sys, numpy, envmeter
from envs.vectored import Troubled
context, trouble = sys.argv[1:]
env_fns = [lambda: Troubled(closed_in=".")] * 2 + [lambda: Troubled(trouble, ".")]
vector = envmeter.SharedVectorEnv(env_fns, 3, context=context)
vector.reset()
print("ready", flush=True)
while trouble != "forgets to close":
    vector.step(numpy.zeros(3, int))
"""
SIGNALLED_TRAINER = """
import os, signal, sys, envmeter
from multiprocessing.context import ForkProcess
from envs.vectored import Troubled
number, moment = int(sys.argv[1]), sys.argv[2]
signal.signal(number, lambda *_: sys.exit(9))
send, start = lambda: signal.raise_signal(number), ForkProcess.start
if moment == "in a fork hook":
    os.register_at_fork(after_in_parent=send)
else:
    ForkProcess.start = lambda process: (start(process), send())
envmeter.SharedVectorEnv([Troubled] * 3, 3, context="fork")
"""


def troubled(index, trouble, **settings):
    return [partial(Troubled, trouble if i == index else None, **settings) for i in range(4)]


def held():
    """The vectors' children, descriptors and mappings that this process has."""
    gc.collect()
    own = psutil.Process()
    mapped = Path("/proc/self/maps").read_text().count("envmeter-vector")
    return set(own.children()), own.num_fds(), mapped


@pytest.fixture(autouse=True)
def nothing_is_left():
    before = held()
    yield
    # Less is fine: what an earlier test abandoned may be cleared up meanwhile.
    assert all(now <= then for now, then in zip(held(), before, strict=True))


@pytest.mark.parametrize("index", [1, 3])
def test_an_exception_arrives_with_its_traceback_and_index(index):
    with closing(SharedVectorEnv(troubled(index, "raise"), 2)) as vector:
        vector.reset()
        with pytest.raises(ZeroDivisionError, match="the wheel came off") as caught:
            vector.step(ACTIONS)
        text = "".join(traceback.format_exception(caught.value))
        assert f"environment {index} of the vector" in text
        assert "in break_down" in text
        vector.reset()
        assert vector.step(ACTIONS)[0].tolist() == [[1]] * 4


def test_an_exception_that_cannot_be_pickled():
    with closing(SharedVectorEnv(troubled(2, "unpicklable"), 2)) as vector:
        with pytest.raises(RuntimeError, match="Unpicklable: this and that"):
            vector.step(ACTIONS)


@pytest.mark.parametrize(
    ("trouble", "words"),
    [("exit", "status 7"), ("crash", "signal 9"), ("crash with a child", "signal 9")],
)
def test_a_dead_child_raises_on_every_call(trouble, words):
    with closing(SharedVectorEnv(troubled(3, trouble), 2)) as vector:
        for _ in range(2):
            with pytest.raises(ChildProcessError, match=f"environments 0, 3 .*{words}"):
                vector.step(ACTIONS)


@pytest.mark.parametrize("index", [1, 3])
def test_a_failed_constructor_closes_the_others(index, tmp_path):
    with pytest.raises(LookupError, match=f"environment {index} of"):
        SharedVectorEnv(troubled(index, "constructor", closed_in=tmp_path), 2)
    assert len(list(tmp_path.iterdir())) == (2 if index == 1 else 3)  # Row 2 comes after row 1.


@pytest.mark.parametrize("index", [0, 2])
def test_a_failed_close_raises_after_closing_the_others(index, tmp_path):
    vector = SharedVectorEnv(troubled(index, "close", closed_in=tmp_path), 2)
    with pytest.raises(OSError, match="the simulator is gone"):
        vector.close()
    assert len(list(tmp_path.iterdir())) == 4


def test_a_vector_that_is_dropped_is_closed(tmp_path):
    SharedVectorEnv(troubled(0, None, closed_in=tmp_path), 2).reset()
    gc.collect()
    assert len(list(tmp_path.iterdir())) == 4


def test_after_ctrl_c_no_old_result_is_taken_for_a_new_one():
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with closing(SharedVectorEnv(troubled(3, "interrupt"), 2, context="fork")) as vector:
        with pytest.raises(KeyboardInterrupt):
            vector.step(ACTIONS)
        assert vector.reset()[0].tolist() == [[0]] * 4
        assert vector.step(ACTIONS)[0].tolist() == [[1]] * 4
    signal.signal(signal.SIGINT, usual)


@pytest.mark.extended
@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.parametrize("trouble", ["none", "hang"])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_the_trainer(context, trouble, ending):
    with start_trainer(context, trouble) as trainer:
        for line in ["ready\n", "stuck\n"][: 1 + (trouble == "hang")]:
            assert trainer.stdout.readline() == line
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if ending == signal.SIGINT else os.kill)(trainer.pid, ending)
        _, errors = trainer.communicate(timeout=60)  # The pipes close with the last process.
    assert errors.count("Traceback") == (ending == signal.SIGINT)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("moment", ["in a fork hook", "after the fork"])
def test_a_signal_while_a_child_starts_ends_the_trainer(number, moment):
    command = [sys.executable, "-c", SIGNALLED_TRAINER, str(int(number)), moment]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (9, "")


def test_a_vector_can_be_built_outside_the_main_thread():
    with ThreadPoolExecutor() as threads:
        building = threads.submit(SharedVectorEnv, troubled(0, None), 2, context="fork")
    with closing(building.result()) as vector:
        assert vector.reset()[0].tolist() == [[0]] * 4


def test_a_trainer_that_forgets_to_close_still_exits(tmp_path):
    with start_trainer("fork", "forgets to close") as trainer:
        assert trainer.communicate(timeout=60) == ("ready\n", "")
    assert len(list(tmp_path.iterdir())) == 3


def test_it_puts_nothing_in_dev_shm():
    with closing(SharedVectorEnv(troubled(0, None), 2)) as vector:
        vector.step(ACTIONS)
        maps = Path(f"/proc/{vector.call('pid')[-1]}/maps").read_text().splitlines()
    ours = [line for line in maps if "envmeter-vector" in line]
    assert ours
    assert all("/memfd:" in line for line in ours)


def start_trainer(*arguments):
    return subprocess.Popen(
        [sys.executable, "-c", TRAINER, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
