"""The job queue, with workers and a cluster that exist only here."""

from collections import Counter
from itertools import islice
from types import SimpleNamespace

import pytest

from envmeter.engine.jobs import TOOK_NODES_DOWN, JobQueue
from envmeter.model.trial import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import LocalHost
from envmeter.runner.restarting_worker import NodeLost, RestartingWorker


class Cluster:
    """It has room for one worker, and gives each new one a new node."""

    idle, timeout = 1, 60

    def __init__(self):
        self.launched = 0

    def free_capacity(self):
        return 1

    def reserve(self, count):
        assert count == 1

    def launch(self, case):
        self.launched += 1
        return SimpleNamespace(nodes=(f"node {self.launched}",), call=lambda method: None)

    def stop(self, worker, gracefully):
        pass


class Worker(RestartingWorker):
    def prepare(self, worker):
        if self._case == "broken":
            raise WorkerFailed(Failure("raised", "no licence"))


class Squares(JobQueue):
    """A job in `losses` takes its node down so many times. A negative one fails."""

    def __init__(self, host, jobs, losses=(), together=False, case=None):
        super().__init__(SimpleNamespace(host=host, cores=1, stop_if_out_of_time=lambda: None))
        self.jobs, self.losses, self.results = iter(jobs), Counter(losses), []
        self.together, self.case = together, case

    def new_worker(self, host, index):
        return Worker(host, self.case)

    def next_batch(self, size):
        return list(islice(self.jobs, 4))

    def perform(self, worker, job):
        if self.losses[job]:
            self.losses[job] -= 1
            raise NodeLost
        if job < 0:
            raise WorkerFailed(Failure("raised", "negative"))
        return job * job

    def perform_together(self, worker, batch):
        return [self.perform(worker, job) for job in batch] if self.together else None

    def record(self, job, outcome, nodes):
        self.results.append((job, outcome))


def run(jobs, **options):
    with LocalHost(60) as host:
        queue = Squares(host, jobs, **options)
        failure = queue.run_on_cluster(Cluster(), exactly=None, most=1)
    assert len(dict(queue.results)) == len(queue.results), "a job was recorded twice"
    return dict(queue.results), failure


@pytest.mark.parametrize("together", [False, True])
def test_jobs_on_a_lost_node_are_done_elsewhere(together):
    assert run(range(8), losses=[1, 6], together=together) == ({n: n * n for n in range(8)}, None)


@pytest.mark.parametrize("together", [False, True])
def test_only_the_job_that_takes_two_nodes_down_is_given_up(together):
    expected = {0: 0, 1: TOOK_NODES_DOWN, 2: 4, 3: 9}
    assert run(range(4), losses=[1] * 99, together=together) == (expected, None)


def test_a_job_that_fails_is_recorded_and_the_others_go_on():
    assert run([1, -1, 2]) == ({1: 1, -1: Failure("raised", "negative"), 2: 4}, None)


def test_a_cluster_that_keeps_losing_nodes_is_given_up():
    results, failure = run(range(40), losses=range(40))
    assert failure.cause == "lost"
    assert len(results) < 40


def test_a_worker_that_cannot_start_is_the_reason_for_no_results():
    assert run(range(4), case="broken") == ({}, Failure("raised", "no licence"))
