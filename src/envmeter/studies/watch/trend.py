"""Follows a watched run over time, and finds one that slows down."""

from itertools import pairwise
from statistics import median

from envmeter.model import Finding, Metric, Row, codes
from envmeter.model.figures import duration, number
from envmeter.studies.watch.phases import Spent, Split
from envmeter.studies.watch.results import Run, Totals

MOST_WINDOWS = 40
SLOWER = 1.25
LEAST_S = 2.0
_NAMES = {"env": "the environment", "acting": "acting", "learning": "learning"}


def rows(run: Run, split: Split) -> list[Row]:
    """Return the `timeline` table: the shares of the phases and the rate, window by window.

    A window holds at least one round of collecting and learning, or its shares would jump.
    """
    windows = min(max(split.rounds or MOST_WINDOWS, 3), MOST_WINDOWS)
    window_rows = []
    for before, after in pairwise(_window_edges(run.timeline, windows)):
        spent = split.splitter.spent(after) - split.splitter.spent(before)
        if not spent.total:
            continue
        seconds = {
            name: getattr(spent, name) for name in ("env_step", "env_reset", "acting", "learning")
        }
        if split.splitter.evaluation:
            seconds["evaluation"] = spent.evaluation
        seconds["other"] = spent.pauses
        metrics = {
            name: Metric(phase_s / spent.total, unit="share") for name, phase_s in seconds.items()
        }
        metrics["steps_per_s"] = Metric(spent.steps / spent.total, unit="steps/s")
        span = {"from_s": round(before.now - run.start, 2), "to_s": round(after.now - run.start, 2)}
        window_rows.append(Row(span, metrics=metrics))
    return window_rows


def slowdown(run: Run, split: Split) -> list[Finding]:
    """Warn if the last third of the time since learning began is slower than the first third."""
    began = run.timeline[-1].first_update
    timeline = [totals for totals in run.timeline if totals.now >= began]
    marks = _window_edges(timeline, 3) if timeline else []
    if len(marks) < 4 or marks[-1].now - marks[0].now < LEAST_S:
        return []
    spent = list(map(split.splitter.spent, marks))
    whole, thirds = spent[-1] - spent[0], [after - before for before, after in pairwise(spent)]
    if not all(third.steps for third in thirds):
        return []
    early, middle, late = (_seconds_per_step(third, whole) for third in thirds)
    first, second, last = (sum(per_step.values()) for per_step in (early, middle, late))
    machine = _reference_s(timeline, marks[2], marks[3]) / _reference_s(timeline, *marks[:2])
    if last / first / max(machine, 1.0) < SLOWER or second < 0.9 * first:
        return []
    name = max(late, key=lambda phase: late[phase] - early[phase])
    message = (
        f"The run slows down: its last third is {number(last / first, 2)} times slower than its "
        f"first. Most of that is in {_NAMES[name]}, which went from {duration(early[name])} a step "
        f"to {duration(late[name])}."
    )
    if name == "env":
        message += " Later episodes may cost more; `envmeter check` looks for a leak."
    return [Finding(codes.SLOWDOWN, "warning", message, headline=True)]


def _seconds_per_step(part: Spent, whole: Spent) -> dict[str, float]:
    """Return each phase's seconds per step in one part of the run.

    One part may hold a round of updates more than another. So learning is the part's time per
    update, times the whole run's updates per step.
    """
    updating = part if part.updates else whole
    learning = updating.learning / max(updating.updates, 1) * whole.updates / whole.steps
    return {"env": part.env / part.steps, "acting": part.acting / part.steps, "learning": learning}


def _reference_s(timeline: list[Totals], first: Totals, last: Totals) -> float:
    """Return the median time of the hook's fixed work between two moments."""
    return median(totals.reference_s for totals in timeline if first.now <= totals.now <= last.now)


def _window_edges(timeline: list[Totals], windows: int) -> list[Totals]:
    """Pick the totals nearest to the edges of `windows` equal windows, without duplicates."""
    start, length = timeline[0].now, timeline[-1].now - timeline[0].now
    moments = (start + length * number / windows for number in range(windows + 1))
    nearest = (min(timeline, key=lambda totals: abs(totals.now - moment)) for moment in moments)
    return list({totals.now: totals for totals in nearest}.values())
