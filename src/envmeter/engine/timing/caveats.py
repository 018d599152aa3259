"""Findings that qualify the timings: noise, lost rounds, few resets, warm-up and the method."""

from statistics import median

from envmeter.adapters.base import event_loop
from envmeter.engine.analysis import listed
from envmeter.engine.discovery.analysis import close_failed, unseen_work
from envmeter.engine.evidence import GIVE_ACTIONS
from envmeter.engine.timing.results import DISTURBANCE, Disturbance
from envmeter.engine.timing.series import Series
from envmeter.model import Code, Failure, Finding, Machine, Record, Severity, codes, decode
from envmeter.model.figures import counted, duration, number, percent

NOISY_MARGIN = 0.1
SLOW_START_S = 0.1
ENOUGH_RESETS = 5
ACTIONS = Code("actions")


def of(timed: list[Series], record: Record, *, absolute: bool = True) -> list[Finding]:
    """Make all caveats. `absolute` means that the rates are the result, not only their ratios."""
    if not timed:
        return []
    machine = record.header.machine
    closings = [series.discovery.close_failure for series in timed]
    closings += [timing.close_failure for series in timed for timing in series.timings]
    notes = dict.fromkeys(series.first.built.note for series in timed)
    identity = timed[0].discovery.identity
    notes |= dict.fromkeys([event_loop.NOTE] if identity.is_async else [])
    return [
        *unseen_work(identity),
        *_error_replies(timed),
        *close_failed(next(filter(None, closings), None)),
        *(_noise(timed, machine) if absolute else []),
        *(_dropped_rounds(series, series.dropped) for series in timed if series.dropped),
        *_paced(timed),
        *(_disturbed(decode(Disturbance, trial.data)) for trial in record.of(DISTURBANCE)),
        *_few_resets(timed),
        *_few_episodes(timed),
        *_slow_start(timed),
        *_masks(timed),
        *(Finding(ACTIONS, "info", note) for note in notes if note),
        _method(timed, machine),
    ]


def _error_replies(timed: list[Series]) -> list[Finding]:
    """Warn of the case with the largest share of error replies, if there were any."""
    if (worst := max(timed, key=lambda series: series.error_share)).error_share == 0:
        return []
    example = next(timing.first_error for timing in worst.timings if timing.error_replies)
    message = (
        f"{percent(worst.error_share)} of the replies to {worst.case.label} carried an error, such "
        f"as {example!r}. They took their time, and are not counted as steps."
    )
    if not worst.case.play.is_given:
        message += f" The actions were made up. {GIVE_ACTIONS}"
    return [Finding(codes.ERROR_REPLIES, "warning", message, worst.key)]


def _noise(timed: list[Series], machine: Machine) -> list[Finding]:
    """Report if the first case's rate has a wide interval."""
    value, low, high = timed[0].rate
    if low is None or high is None or (margin := (high - low) / (2 * value)) < NOISY_MARGIN:
        return []
    known = f"±{percent(margin)}" if margin < 1 else f"a factor of {number(high / value, 2)}"
    message = (
        f"The rate of {timed[0].case.label} is known only to {known} (load at the "
        f"start: {machine.load:g}). Ratios suffer less, being paired by round. For narrower "
        "intervals, raise --rounds or --duration."
    )
    severity: Severity = "warning" if margin > 2 * NOISY_MARGIN else "info"
    return [Finding(codes.NOISY_MACHINE, severity, message)]


def _dropped_rounds(series: Series, cause: Failure) -> Finding:
    message = (
        f"{series.case.label} rests on only {counted(len(series.rounds), 'round')}: in another, "
        f"{cause.message}. Measure it again for a narrower interval."
    )
    return Finding(Code("few-rounds"), "warning", message, series.key)


def _paced(timed: list[Series]) -> list[Finding]:
    """Note that the environment runs in real time, if it does."""
    message = (
        "The environment keeps its own clock: after a pause, its steps come sooner. So it was "
        "measured without pauses. Faster code will not raise its rate; more instances, or a "
        "setting that lets it run ahead of real time, will."
    )
    return (
        [Finding(Code("paced"), "info", message)]
        if any(series.discovery.paced for series in timed)
        else []
    )


def _disturbed(disturbance: Disturbance) -> Finding:
    """Note that the environment failed only when envmeter paused or forked it."""
    when = (
        "after envmeter paused it"
        if disturbance.by == "pause"
        else "in a process that envmeter forked"
    )
    message = (
        f"The environment failed {when} ({disturbance.failure.first_line}), and not otherwise. "
        f"From then on, it was measured without {disturbance.by}s."
    )
    return Finding(Code("disturbed"), "info", message)


def _few_resets(timed: list[Series]) -> list[Finding]:
    """Note cases with too few resets, but only where more could have changed the rate."""

    def has_too_few(series: Series) -> bool:
        played, envs = series.played, series.case.envs
        if played.episodes >= max(ENOUGH_RESETS, played.streams / 2):
            return False
        reset_share = series.median(lambda t: (t.reset_s or 0) / t.seconds)
        return reset_share > 0.01 or (envs == 1 and not played.episodes)

    # A window of whole episodes includes its resets, and the `partial` finding covers one that was
    # cut short. That leaves older records, which do not say whether a window was whole.
    unknown = [series for series in timed if series.first.whole is None]
    short = [series for series in unknown if not series.case.play.scripted and has_too_few(series)]
    message = (
        f"{listed(series.case.label for series in short)} saw too few resets for the rate to "
        "include their true cost. Raise --duration to include it."
    )
    return [Finding(Code("few-resets"), "info", message)] if short else []


def _few_episodes(timed: list[Series]) -> list[Finding]:
    """Note scripted cases that played only a few episodes.

    A script plays the same indices in each round, so an interval hides how episodes differ.
    """
    scripted = [
        series for series in timed if series.case.play.scripted and not series.case.play.episodes
    ]
    few = [
        series.case.label for series in scripted if series.median(lambda t: t.calls) < ENOUGH_RESETS
    ]
    message = (
        f"{listed(few)} played only the script's first few episodes, the same in each round. If "
        "episodes differ in cost, the rate and the speedups hold for those alone: raise --duration."
    )
    return [Finding(Code("few-episodes"), "info", message)] if few else []


def _slow_start(timed: list[Series]) -> list[Finding]:
    """Note the case with the slowest first step, if that is far slower than its later steps."""

    def first_call_s(series: Series) -> float:
        first_calls = [timing.warm_up.first_call_s for timing in series.timings]
        # Later workers reuse a compiled program.
        return max(first_calls) if series.discovery.identity.compiled else median(first_calls)

    def is_slow(series: Series) -> bool:
        usual_s = series.median(lambda t: t.warm_up.call_s)
        return first_call_s(series) > max(SLOW_START_S, 10 * usual_s)

    if (worst := max(filter(is_slow, timed), key=first_call_s, default=None)) is None:
        return []
    message = (
        f"The first step of {worst.case.label} took {duration(first_call_s(worst))}, and its whole "
        f"warm-up {duration(max(t.warm_up.seconds for t in worst.timings))}: compilation, or a "
        "cache that fills. Each new process is slow only at its start, and the rates leave it out."
    )
    return [Finding(Code("warm-up"), "info", message, worst.key)]


def _masks(timed: list[Series]) -> list[Finding]:
    """Note the share of time spent choosing legal actions, if an action mask was used."""
    without_policy = (series for series in timed if not series.case.play.has_policy)
    masked = next((series for series in without_policy if series.first.built.masked), None)
    if masked is None:
        return []
    message = (
        "Only legal actions were played. Choosing them cannot be done ahead, so it is inside the "
        f"clock: {percent(masked.choosing_share.value or 0)} of the time of {masked.case.label}."
    )
    return [Finding(ACTIONS, "info", message, masked.key)]


def _method(timed: list[Series], machine: Machine) -> Finding:
    """Describe how the cases were timed: rounds, processes, interleaving and core limits."""
    pacings = {timing.pacing for series in timed for timing in series.timings}
    counts = [len(series.rounds) for series in timed]
    rounds = counted(max(counts), "round")
    rounds = rounds if min(counts) == max(counts) else f"{min(counts)} to {rounds}"
    kind = "forked" if any(t.forked for series in timed for t in series.timings) else "fresh"
    seconds = timed[0].median(lambda t: t.seconds)
    message = f"{rounds} in {kind} processes, {duration(seconds)} a case."
    if "sequential" in pacings:
        why = next(t.why_alone for series in timed for t in series.timings if t.why_alone)
        how = "The cases ran one after the other" if len(timed) > 1 else "It was never paused"
        message += f" {how}, because {why}."
    elif len(timed) > 1 and "interleaved" in pacings:
        message += " The cases were interleaved in short slices"
        message += ", on one core." if timed[0].first.pinned else "."
    if any(series.backend.remote for series in timed):
        message += " Each ray case ran alone, not interleaved, timed by this machine's clock."
    elif "continuous" in pacings and len(timed) > 1:
        message += " A case whose slices would have been too long was not interleaved."
    if machine.core_limit:
        cores = f"{machine.usable_cores:g} of {machine.logical_cores} cores"
        message += f" The {machine.core_limit} limits this process to {cores}."
    return Finding(codes.METHOD, "info", message)
