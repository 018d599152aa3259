"""The tables of actions or of tasks, and what the trials went through."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from envmeter.engine.analysis import Analysis, Samples, failed_row, failure_findings, listed
from envmeter.model import Code, Finding, Json, Record, Row, Trial, codes, decode, figures
from envmeter.model.figures import counted
from envmeter.studies.sensitivity import effects
from envmeter.studies.sensitivity.experiment import Attempt, Walk
from envmeter.studies.sensitivity.options import Options
from envmeter.studies.sensitivity.outcomes import Outcomes, mean_ms, non_finite
from envmeter.studies.sensitivity.results import ATTEMPT, HOPELESS, SETUP, UNSTARTED, WALK, Setup

_Analysed = tuple[list[Row], list[Finding], Sequence[Outcomes]]

_RESTORE_METHODS = {
    "snapshot": "a deep copy, proven equal to a replay",
    "fork": "a fork, proven equal to a replay",
    "replay": "a replay from the seed",
}


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    key = options.mode.removesuffix("s")
    if (setup := _setup(record)) is None:
        failed = record.of(SETUP)[-1:]
        rows = [failed_row({key: "all"}, each) for each in failed]
        return Analysis({options.mode: rows}, failure_findings([("The target", t) for t in failed]))

    analysed = _actions if options.mode == "actions" else _tasks
    rows, findings, everything = analysed(record, options, setup)
    broken = [
        (
            f"The action {setup.names[int(index)]}",
            Trial(SETUP, record.trials[0].case, failure=failure),
        )
        for index, failure in setup.broken.items()
    ]
    findings += [*failure_findings(broken), *non_finite(everything)]
    samples = [
        Samples({key: e.name}, e.rewards, "reward", "reward") for e in everything if e.rewards
    ]
    target = setup.target
    return Analysis({options.mode: rows}, findings, target.packages, samples, target.work)


def outcomes(record: Record) -> list[Outcomes]:
    """Of each action or task that was asked for, in the order of the trials' numbers."""
    if (setup := _setup(record)) is None:
        return []
    if record.header.settings["mode"] == "actions":
        actions = effects.gather(setup, _attempts(record))
        return [actions[index] for index in setup.design.chosen or actions]
    found = [Outcomes(_name(task)) for task in setup.tasks]
    for trial in _walks(record):
        own = found[trial.key]
        if trial.error:
            own.errors.append(trial.error)
        else:
            walk = decode(Walk, trial.data)
            own.add(walk.reward, walk.seconds, walk.ended)
    return found


def _setup(record: Record) -> Setup | None:
    return next((decode(Setup, each.data) for each in record.of(SETUP) if not each.failure), None)


def _in_order(record: Record, probe: str) -> list[Trial]:
    return sorted(record.of(probe), key=lambda trial: trial.round)


def _walks(record: Record) -> list[Trial]:
    """Less those of a hopeless task that were already running when it was given up."""
    walks = _in_order(record, WALK)
    failed = Counter(t.key for t in walks if t.failure and t.round < HOPELESS)
    return [t for t in walks if t.round < HOPELESS or failed[t.key] < HOPELESS]


def _attempts(record: Record) -> list[Attempt]:
    return [decode(Attempt, each.data) for each in _in_order(record, ATTEMPT) if not each.failure]


def _name(task: Json) -> str:
    return task if isinstance(task, str) else json.dumps(task)


def _actions(record: Record, options: Options, setup: Setup) -> _Analysed:
    attempts, design = _attempts(record), setup.design
    actions = effects.gather(setup, attempts)
    rows, chosen = effects.rows(setup, actions), [actions[i] for i in design.chosen or actions]
    failed = [each for each in _in_order(record, ATTEMPT) if each.failure]
    findings = [
        *effects.answer(rows, list(actions.values()), options.horizon),
        *failure_findings(
            [("A worker" if t.round == UNSTARTED else "A warm-up", t) for t in failed[:1]]
        ),
        *_errors([each for each in chosen if each.errors]),
    ]
    if design.paired:
        findings += effects.redundancies(chosen)
    else:
        message = (
            "A replay from the same seed does not repeat, so the actions could not be tried from "
            "the same states. The intervals are unpaired, and wider. `envmeter check` shows why."
        )
        findings.append(Finding(codes.NONDETERMINISTIC, "warning", message))

    for method, count in Counter(each.mismatch for each in attempts if each.mismatch).items():
        code, fix = (
            (codes.NONDETERMINISTIC, "run `envmeter check`")
            if method == "replay"
            else (codes.LOSSY_COPY, "use --replay")
        )
        message = (
            f"A {method} passed its proof, yet missed {counted(count, 'state')} later on. Other "
            f"states may have been missed unnoticed: {fix}."
        )
        findings.append(Finding(code, "warning", message))

    if not attempts and all(each.round == UNSTARTED for each in failed):
        return rows, findings, chosen
    states = sum(each.legal > 0 for each in attempts)
    message = (
        f"{counted(states, 'state')} from {counted(len(attempts) + len(failed), 'attempt')}: "
        f"{len(attempts) - states} warm-ups ended the episode, and {len(failed)} hit an error. "
        f"Each state was reached again by {_RESTORE_METHODS[design.restore]}."
    )
    if setup.rejected:
        message += f" Tried, and not equal to it: {', '.join(setup.rejected)}."
    if short := record.complete and states < options.trials:
        message += (
            " For all the trials, lower --max-warmup-steps or raise --max-attempts-multiplier."
        )
    return (
        rows,
        [*findings, Finding(codes.ATTEMPTS, "warning" if short else "info", message)],
        chosen,
    )


def _errors(struck: list[effects.Action]) -> list[Finding]:
    return [
        Finding(
            codes.FAILED,
            "error",
            f"The action {each.name} failed in {counted(len(each.errors), 'trial')}, which "
            f"its figures leave out: {Counter(each.errors).most_common(1)[0][0]}",
            {"action": each.name},
        )
        for each in struck
    ]


def _tasks(record: Record, options: Options, setup: Setup) -> _Analysed:
    everything, walks = outcomes(record), _walks(record)
    failed = {each.key: each for each in reversed(walks) if each.failure}
    flats: dict[int, set[float | None]] = defaultdict(set)
    for each in walks:
        flats[each.key] |= {decode(Walk, each.data).flat} if each.data else set()
    rows, silent = [], []
    for index, own in enumerate(everything):
        key = {"task": own.name}
        if own.rewards or own.non_finite:
            same_steps = len(flats[index]) == 1 and None not in flats[index]
            flat = same_steps or (len(own.rewards) > 1 and len(set(own.rewards)) == 1)
            silent += [own.name] * flat
            metrics = own.metrics() | {"trial_ms": mean_ms(own.seconds)}
            rows.append(Row(key, metrics=metrics, labels=("no-signal",) * flat))
        elif index in failed:
            rows.append(failed_row(key, failed[index]))

    findings = failure_findings(
        [
            (f"task {everything[i].name} ({len(everything[i].errors)} trials)", t)
            for i, t in failed.items()
        ]
    )
    ranked = [row for row in rows if row.metrics and row.metrics["reward"].value is not None]
    ranked.sort(key=lambda row: row.metrics["reward"].value or 0)
    if len(silent) < len(ranked):
        ends = [
            f"{figures.with_margin(r.metrics['reward'])} on task {r.case['task']}"
            for r in (ranked[0], ranked[-1])
        ]
        message = f"The return of random walks: {' up to '.join(dict.fromkeys(ends))}."
        findings.append(Finding(codes.RANKING, "info", message, headline=True))
    alike = len({tuple(each.rewards) for each in everything}) == 1 < len(everything)
    if alike and setup.design.task_arg and not silent:
        message = f"All tasks gave the very same walks. Does reset read {setup.design.task_arg!r}?"
        findings.append(Finding(Code("task-ignored"), "warning", message))
    if silent:
        message = (
            f"Actions made no difference to the reward on {len(silent)} of {len(rows)} tasks: "
            f"{listed(silent, 40)}. Exploration gets no signal there; drop them, shape their "
            "reward, or raise --max-steps."
        )
        findings.append(Finding(codes.NO_SIGNAL, "warning", message, headline=True))
    return rows, findings, everything
