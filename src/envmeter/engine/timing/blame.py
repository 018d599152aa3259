"""Runs a failed case again, to tell whether pausing, forking or concurrency made it fail."""

from dataclasses import replace

from envmeter.engine.timing.one_round import Round, is_remote
from envmeter.engine.timing.pace import Allotment
from envmeter.engine.timing.probe import Assignment, TimingProbe
from envmeter.engine.timing.results import Disturbance, Timing
from envmeter.model import Failure
from envmeter.runner.calls import WorkerFailed

CONCURRENT_REPEATS = 2
TIMES_AS_LONG_ALONE = 10
LONGEST_STALL_S = 10.0


def disturbance(
    failed: Round, allotted: Allotment, failure: Failure, round_s: float
) -> Disturbance | None:
    """Return whether envmeter's pausing or forking caused a failure, or None if neither did.

    One of them is blamed if the case runs without both, and fails again with that one.
    """
    pace, case = failed.pace, allotted.case
    paused = not pace.alone
    forked = pace.fork and failed.parents.of(case) is not None
    if failure.cause not in ("raised", "died", "timeout") or is_remote(case):
        return None

    def succeeds(*, pauses: bool, fork: bool) -> bool:
        test_pace = replace(pace, alone=None if pauses else "to test it", fork=fork)
        # No pause of the round can have been longer than the round.
        stall_s = min(round_s, LONGEST_STALL_S) if pauses else 0.0
        ((result, _),) = replace(failed, pace=test_pace, stall_s=stall_s).time([allotted])
        return isinstance(result, Timing)

    if not (paused or forked) or not succeeds(pauses=False, fork=False):
        return None
    suspected = None
    if paused and not succeeds(pauses=True, fork=False):
        suspected = Disturbance("pause", failure)
    elif forked and not succeeds(pauses=False, fork=True):
        suspected = Disturbance("fork", failure)
    # Confirm with one more run: a case that fails at random would seldom keep to the pattern.
    return suspected if suspected and succeeds(pauses=False, fork=False) else None


def interference(failed: Round, allotted: Allotment, failure: Failure) -> Failure:
    """Blame interference if a script keeps failing concurrently, but lasts far longer alone.

    A script that fails by chance is blamed less than once in a thousand times.
    """
    case = allotted.case
    if failure.episode is None or case.workers == 1:
        return failure
    played = failure.episode + case.workers
    for _ in range(CONCURRENT_REPEATS):
        ((again, _),) = failed.time([allotted])
        if isinstance(again, Timing) or again.episode is None:
            return failure
        played += again.episode + case.workers
    try:
        with failed.context.host.worker(replace(case, workers=1)) as worker:
            part = Assignment(0, 1, 0, failed.seed, episodes=failed.pace.episodes)
            worker.call(TimingProbe.build, part, False)
            worker.call(TimingProbe.play, TIMES_AS_LONG_ALONE * played)
            worker.call(TimingProbe.close)
    except WorkerFailed as error:
        if error.failure.phase != "close":
            return failure
    return replace(failure, cause="interference")
