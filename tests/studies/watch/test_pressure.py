"""Threads and memory, on invented readings."""

import pytest

from envmeter.model import Machine
from envmeter.studies.watch import pressure
from envmeter.studies.watch.results import Reading, Run, Site, Totals, Workers

MACHINE = Machine(usable_cores=4, available_mb=7200)


def run_of_a_minute(memory=lambda now: (500, 500), idle=0.0, cpu=1.0, pool=1, workers=None):
    site = Site("main", "train.py:1", [], 1, True, 1000, 0, 0, 1, 1.0, 0.0, 0.0, 60.0, [], [])
    totals = Totals(
        *(60.0, 1, [], True, True, 0.0, 0.0, 60.0, 0.0, 0, [site], 0, 0.0, 0.0, 0),
        *(60 * cpu, 1.0, [], False),
        thread_cpu_s=60 * cpu / pool if cpu > 1 else 60 * cpu,
        pool_threads=pool,
    )
    readings = [Reading(now, idle * now, *memory(now)) for now in range(61)]
    return Run(0.0, 60.0, "exited", 0, True, [totals], workers or Workers(), readings=readings)


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ({"pool": 4, "cpu": 3.9}, None),
        ({"pool": 4, "cpu": 2.0}, "4 threads of PyTorch or NumPy on 4 cores, of which other"),
        ({"pool": 4, "cpu": 1.0}, None),  # The pool never works.
        ({"workers": Workers(4, 180.0, 4000, pool_threads=16)}, "workers run 16 threads"),
        ({"workers": Workers(16, 180.0, 4000)}, None),
    ],
)
def test_only_pools_at_work_that_exceed_the_free_cores_are_too_many(run, words):
    found = pressure.oversubscribed(run_of_a_minute(**run), MACHINE, "")
    assert [words in finding.message for finding in found] == [True] * bool(words)


@pytest.mark.parametrize(
    ("memory", "grows"),
    [
        (lambda now: (600 + 10 * now, 900 + 10 * now), True),
        (lambda now: (600 + 10 * now, 9000), False),  # A buffer that was allocated whole fills.
        (lambda now: (600 + 20 * min(now, 25),) * 2, False),
        (lambda now: (600 + 100 * (now % 7),) * 2, False),
        (lambda now: (600 + 500 * (now > 35),) * 2, False),
    ],
)
def test_only_steady_growth_is_reported_with_its_rate_and_its_end(memory, grows):
    found = pressure.memory_growth(run_of_a_minute(memory), 0.0, MACHINE)
    said = [("600 MB a minute" in f.message, "runs out in 10" in f.message) for f in found]
    assert said == [(True, True)] * grows


def test_the_growth_under_gymnasiums_video_recorder_is_reported_despite_its_swings():
    # These are readings of RecordVideo on MountainCar under Gymnasium 1.1.1, in MB.
    resident = [268, 315, 316, 221, 283, 372, 438, 454, 454, 377, 435, 547, 590, 591, 590, 485]
    resident += [580, 728, 729, 691, 852, 868, 855, 812, 873, 1001, 1006, 887, 955, 989, 1071]
    run = run_of_a_minute(lambda now: (resident[now // 2], resident[now // 2] + 100))
    assert [f.code for f in pressure.memory_growth(run, 0.0, MACHINE)] == ["memory-growth"]
