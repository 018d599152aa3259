"""The tables and the verdict of concurrent rollouts."""

from envmeter.engine.analysis import Analysis
from envmeter.model import Code, Finding, Row, codes
from envmeter.model.figures import counted, duration, number, percent
from envmeter.studies.watch.gains import FREE, TWICE_AS_FAST, Gain
from envmeter.studies.watch.limits import LEARNER_BOUND, UNSEEN
from envmeter.studies.watch.phases import phase_rows
from envmeter.studies.watch.results import Rollouts, Run

MOST_QUEUED, MOST_OVERLAPPING, NOTABLE_STRAGGLING = 0.25, 0.1, 0.1
EQUAL_EPISODES = "episodes of equal length"


def add(result: Analysis, run: Run, rollouts: Rollouts) -> None:
    result.tables["phases"] = _phase_rows(run, rollouts)
    if doubt := _doubt(run, rollouts):
        message = f"Partial: {doubt} So there is no verdict, and no prediction."
        result.findings.append(Finding(codes.PARTIAL, "warning", message, headline=True))
        return
    gains = _gains(run, rollouts)
    result.tables["gains"] = [gain.row for gain in gains.values()]
    result.findings.append(_limit(rollouts, gains))
    if EQUAL_EPISODES in gains:
        message = (
            f"{percent(rollouts.straggler_s / rollouts.total_s)} of the time goes to waiting for "
            "a batch's slowest episode. Cap the episodes' length, or start new ones as others end."
        )
        result.findings.append(Finding(codes.STRAGGLERS, "info", message, headline=True))
    if rollouts.is_cut:
        message = f"Only the first {duration(rollouts.total_s)} of the rollouts were followed."
        result.findings.append(Finding(UNSEEN, "info", message))


def _phase_rows(run: Run, rollouts: Rollouts) -> list[Row]:
    phases = {"startup": rollouts.start - run.start} | rollouts.seconds
    if "grader" not in rollouts.calls:
        del phases["grader"]
    return phase_rows(phases, rollouts.calls)


def _doubt(run: Run, rollouts: Rollouts) -> str | None:
    """Say why the critical path may not show the limit, if there is a reason."""
    if run.learns_elsewhere:
        return "the optimiser runs in another process, and either side may wait for the other."
    if rollouts.processes > 1:
        return f"{rollouts.processes} processes run rollouts, and the table is that of one."
    if rollouts.overlapping_updates > MOST_OVERLAPPING * rollouts.calls["learning"]:
        return "the optimiser runs while episodes go on, and either side may wait for the other."
    if rollouts.queued_share > MOST_QUEUED:
        return (
            f"{percent(rollouts.queued_share)} of the steps had to wait for another to end, which "
            "the table counts as acting. They share a lock or too few threads, or block the event "
            "loop: give them more threads."
        )
    if rollouts.seconds["other"] > max(seconds for _, _, seconds in _parts(rollouts)):
        share = percent(rollouts.seconds["other"] / rollouts.total_s)
        return (
            f"{share} of the time cannot be attributed: it lies between episodes, and in no call "
            "of an environment, a grader or a chat endpoint. --target names a grader."
        )
    return None


def _parts(rollouts: Rollouts) -> list[tuple[Code, str, float]]:
    seconds = rollouts.seconds
    model = "The model" if "acting" in rollouts.calls else "The model, or all between two steps,"
    return [
        (codes.ENV_BOUND, "The environment", seconds["env_step"] + seconds["env_reset"]),
        (codes.ENV_BOUND, "The grader", seconds["grader"]),
        (codes.POLICY_BOUND, model, seconds["acting"]),
        (LEARNER_BOUND, "Learning", seconds["learning"]),
    ]


def _gains(run: Run, rollouts: Rollouts) -> dict[str, Gain]:
    total_s = rollouts.total_s
    after_s = dict(rollouts.replayed_s)
    if rollouts.straggler_s > NOTABLE_STRAGGLING * total_s:
        after_s[EQUAL_EPISODES] = total_s - rollouts.straggler_s
    is_whole = run.ending == "exited" and not rollouts.is_cut
    startup_s = rollouts.start - run.start if is_whole else 0.0
    return {
        change: Gain.of(change, total_s - seconds, total_s, startup_s)
        for change, seconds in after_s.items()
    }


def _limit(rollouts: Rollouts, gains: dict[str, Gain]) -> Finding:
    code, subject, seconds = max(_parts(rollouts), key=lambda part: part[2])
    share = percent(seconds / rollouts.total_s)
    message = f"{subject} is the limit: it takes {share} of the critical path."
    if FREE in gains:
        twice, free = (number(gains[name].training_speedup, 3) for name in (TWICE_AS_FAST, FREE))
        message += f" An environment twice as fast would give {twice}x, and a free one {free}x."
    steps = rollouts.calls.get("env_step")
    seen = counted(steps, "step") if steps else counted(sum(rollouts.calls.values()), "call")
    message += (
        f" Seen: {seen} in {duration(rollouts.total_s)}, with up to "
        f"{counted(rollouts.at_once, 'episode')} at once."
    )
    return Finding(code, "info", message, headline=True)
