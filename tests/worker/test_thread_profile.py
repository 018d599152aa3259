"""A profile holds the functions of one thread. Only from Python 3.12 on could it hold others."""

import threading

from envmeter.worker.profiled_functions import functions
from envmeter.worker.thread_profile import ThreadProfile


def in_the_background():
    pass


def step():
    (thread := threading.Thread(target=in_the_background)).start()
    thread.join()


def test_another_threads_functions_are_left_out():
    profile = ThreadProfile()
    for _ in range(2):  # `startup` enables one profile several times.
        with profile:
            step()
    calls = {f.label.rpartition(":")[2]: f.calls for f in functions(profile, lambda module: True)}
    assert calls["step"] == 2
    assert "in_the_background" not in calls
