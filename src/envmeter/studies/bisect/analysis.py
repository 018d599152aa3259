"""Builds the table of commits, and names each culprit and its cause."""

from dataclasses import replace

from envmeter.engine import evidence
from envmeter.engine.analysis import Analysis, listed
from envmeter.engine.cause import analysis as cause
from envmeter.engine.equivalence import findings as words
from envmeter.model import Code, Finding, Metric, Record, Row, codes, decode
from envmeter.model.figures import counted, duration, number, percent
from envmeter.studies.bisect.options import Options
from envmeter.studies.bisect.results import (
    CHANGE,
    PAIR,
    RANGE,
    SKIPPED,
    Change,
    Commit,
    Pair,
    Range,
)

NO_CULPRIT, UNSETTLED = Code("no-culprit"), Code("unsettled")
_SUBJECTS = {"speed": "speed", "behaviour": "data", "startup": "start-up time"}


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    pairs = [decode(Pair, trial.data) for trial in record.of(PAIR)]
    ranges = [decode(Range, trial.data) for trial in record.of(RANGE)]
    changes = [decode(Change, trial.data) for trial in record.of(CHANGE)]
    skipped = {decode(Commit, t.key): t.failure.first_line for t in record.of(SKIPPED) if t.failure}
    latest = {pair.new: pair for pair in pairs}
    rows = [_row(pair) for pair in latest.values()]
    rows += [
        Row(_key(commit), "failed", error=why, labels=("skipped",))
        for commit, why in skipped.items()
    ]
    result = Analysis({"commits": rows})

    culprits = [change for change in changes if change.outcome == "culprit"]
    for change in culprits:
        _add_culprit(result, change, record, options, tables=change is culprits[0])
    unexplained = [change for change in changes if change.outcome != "culprit"]
    if not record.complete:
        result.findings += _interrupted(ranges, pairs, changes)
    elif not changes:
        result.findings.append(_ends(pairs, ranges, options))
    elif not culprits and all(change.outcome == "spread" for change in changes):
        result.findings.append(_spread(pairs[0], options))
        unexplained = []
    result.findings += [_unsettled(change, options) for change in unexplained]
    result.findings += _skipped(skipped) + _partial(pairs, options)
    return result


def _key(commit: Commit) -> dict[str, str]:
    return {"commit": commit.id, "subject": commit.subject}


def _row(pair: Pair) -> Row:
    ratio = Metric(pair.ratio, pair.low, pair.high, "x")
    key = _key(pair.new) | {"against": pair.base.id}
    return Row(key, metrics={"ratio": ratio}, labels=(pair.answer,))


def _change(pair: Pair) -> str:
    """Describe a pair's result, as in `5.2% slower (-6.0% to -4.4%)`."""
    if pair.ratio is None:
        return words.fields_of(pair.data) if pair.data else "not measured"
    text = f"{percent(abs(pair.ratio - 1))} {'faster' if pair.ratio > 1 else 'slower'}"
    if pair.ratio < 0.5:
        text = f"{number(1 / pair.ratio, 2)} times slower"
    if pair.low is None or pair.high is None:
        return text
    low, high = (f"{'+' if x >= 1 else '-'}{percent(abs(x - 1))}" for x in (pair.low, pair.high))
    return f"{text} ({low} to {high}{' in speed' if pair.ratio < 0.5 else ''})"


def _add_culprit(
    result: Analysis, change: Change, record: Record, options: Options, *, tables: bool
) -> None:
    pair, commit = change.pair, change.range.bad
    assert pair is not None
    effects = {
        "speed": f"It made a step {_change(pair)}",
        "startup": f"It made the start {_change(pair)}",
        "behaviour": f"It changed {_change(pair)}",
    }
    message = f"The culprit is {commit}. {effects[options.by]}, in a new run against its parent."
    if pair.replayed:
        message += " Commits were compared on the episodes that told the ends apart."
    if change.is_merge:
        message += " It is a merge, and the branch that it merged does not show this by itself."
    case = {"commit": commit.id}
    result.findings.append(Finding(Code("culprit"), "warning", message, case, headline=True))
    if traced := cause.of(record, commit.id):
        result.findings += [replace(f, case=case | (f.case or {})) for f in traced.findings]
        result.tables |= traced.tables if tables else {}
    elif text := _cause(change, pair):
        result.findings.append(Finding(codes.CAUSE, "info", text, case, headline=True))


def _cause(change: Change, pair: Pair) -> str | None:
    edited = f"The commit edited {listed(change.files, most=5)}."
    if pair.data:
        lines = map(words.evidence, pair.data.differences[: words.MOST_LINES])
        return "\n".join([f"{edited} Its parent against it:", *lines])
    if not pair.phases:
        return None
    name, (before, after) = max(pair.phases.items(), key=lambda x: abs(x[1][1] - x[1][0]))
    text = f"The cause is in {name}: {duration(after)} in place of {duration(before)}. {edited}"
    return text + (
        f" Only the slower side imports {listed(change.imports, 5)}." if change.imports else ""
    )


def _ends(pairs: list[Pair], ranges: list[Range], options: Options) -> Finding:
    subject = _SUBJECTS[options.by]
    if not pairs:
        message = "There is no answer, because --good or --bad failed while it was measured."
        return Finding(codes.FAILED, "error", message, headline=True)
    ends = pairs[0]
    between = f"{ends.base.short} and {ends.new.short}"
    if ends.data:
        figure = f"over {evidence.described(ends.data.coverage)}"
    else:
        figure = f"to within {100 * options.limit:g}%: the later one is {_change(ends)}"
    if ends.answer == "unknown":
        message = f"It is not known whether {between} have the same {subject}, {figure}"
        if ends.data and ends.data.shortfall not in (None, "budget"):
            message += f": {words.doubt(ends.data)}. `envmeter diff` says what to do."
        else:
            message += f". Try {evidence.larger_budget(options.budget)}."
        return evidence.no_pass(codes.INCONCLUSIVE, message)
    message = (
        f"No culprit among {counted(ranges[0].commits, 'commit')}: {between} have the same "
        f"{subject}, {figure}. Changes that undo each other in between would not show."
    )
    if ends.data and not ends.data.why_distributions:
        message += f" {evidence.reach(ends.data.coverage.episodes, 'a change')}"
    return Finding(NO_CULPRIT, "info", message, headline=True)


def _spread(ends: Pair, options: Options) -> Finding:
    message = (
        f"No culprit: {ends.new.short} differs from {ends.base.short}, {_change(ends)}, but no "
        "single commit was confirmed. The change may be spread over several"
    )
    message += "." if options.by == "behaviour" else ": try a lower --threshold."
    return Finding(NO_CULPRIT, "warning", message, headline=True)


def _unsettled(change: Change, options: Options) -> Finding:
    where, subject = _span(change.range), _SUBJECTS[options.by]
    message = {
        "among skipped": f"A change is among {where}, of which only the last one runs.",
        "spread": f"A further change seemed to be in {where}, but was not confirmed.",
        "unknown": f"It is not known whether {where} changed the {subject}. Raise --budget.",
    }[change.outcome]
    finding = evidence.no_pass(UNSETTLED, message)
    return replace(finding, case=_bounds(change.range), unanswered=change.outcome != "spread")


def _interrupted(ranges: list[Range], pairs: list[Pair], changes: list[Change]) -> list[Finding]:
    if not pairs or ranges[-1] in [change.range for change in changes]:
        return []
    last = ranges[-1]
    message = (
        f"So far, the change is in {_span(last)}. To go on, use --good {last.good.short} --bad "
        f"{last.bad.short}."
    )
    return [replace(evidence.no_pass(UNSETTLED, message), case=_bounds(last))]


def _span(commits: Range) -> str:
    if commits.commits == 1:
        return str(commits.bad)
    return f"the {commits.commits:,} commits of {commits.good.short}..{commits.bad.short}"


def _bounds(commits: Range) -> dict[str, str]:
    return {"good": commits.good.id, "bad": commits.bad.id}


def _skipped(skipped: dict[Commit, str]) -> list[Finding]:
    lines = [f"{commit.short}: {why}" for commit, why in skipped.items()][:10]
    lead = f"Skipped {counted(len(skipped), 'commit')} at which the target does not run:"
    return [Finding(Code("skipped"), "warning", "\n".join([lead, *lines]))] if skipped else []


def _partial(pairs: list[Pair], options: Options) -> list[Finding]:
    message = (
        "Partial: some commits were compared without a whole episode, so a change that comes late "
        f"in one may be missed. Try {evidence.larger_budget(2 * options.budget)}."
    )
    if not any(pair.partial for pair in pairs):
        return []
    # A difference is one however little was played. Sameness needs whole episodes.
    unanswered = any(pair.partial and pair.answer == "same" for pair in pairs[:1])
    return [replace(evidence.no_pass(codes.PARTIAL, message), unanswered=unanswered)]
