"""Builds the tables of phases, gains and time, and says which phase is the limit."""

from envmeter.engine.analysis import Analysis, Samples, listed
from envmeter.model import Code, Finding, Machine, Metric, Record, Row, codes, decode, decode_hint
from envmeter.model.figures import counted, duration, number, percent
from envmeter.studies.watch import gains, limits, lines, pressure, trend
from envmeter.studies.watch.gains import Gain
from envmeter.studies.watch.options import Options
from envmeter.studies.watch.phases import Split, phase_rows
from envmeter.studies.watch.results import PROBE, STAND_IN, HotLine, Run, StandInTime
from envmeter.studies.watch.rollouts import analysis as rollouts
from envmeter.studies.watch.setup import LEAST_TRAINING_S, setup_of
from envmeter.studies.watch.trials.analysis import Trials


def analyse(record: Record) -> Analysis:
    options, machine = Options.from_settings(record.header.settings), record.header.machine
    result = Analysis({"phases": [], "gains": [], "timeline": []})
    if not (watched := record.of(PROBE)):
        return result
    run = decode(Run, watched[0].data)
    result.command_status = run.status if run.ending == "exited" else None
    trials = Trials(record, run) if options.try_ else None
    if run.rollouts:
        rollouts.add(result, run, run.rollouts)
        result.findings += pressure.memory_growth(run, run.rollouts.start, machine)
        _add_lines(result, run.lines)
    elif limits.saw_training(run):
        _add_training(result, run, record, trials)
    else:
        result.findings.append(limits.no_environment(run, options.target))
    if trials:
        result.tables["trials"] = trials.rows()
        result.findings[1:1] = trials.findings()
    result.findings += _ending_findings(run, options) + limits.faults(run)
    return result


def _add_training(result: Analysis, run: Run, record: Record, trials: Trials | None) -> None:
    """Add the tables and findings of a run in which one loop was seen to step environments."""
    split, machine, last = Split.of(run), record.header.machine, run.timeline[-1]
    result.tables |= {"phases": _phase_rows(run, split), "timeline": trend.rows(run, split)}
    window_rates = [row.metrics["steps_per_s"].value for row in result.tables["timeline"]]
    if rates := [rate for rate in window_rates if rate]:
        result.samples.append(Samples({"phase": "all"}, rates, "steps/s", "rate"))
    setup = setup_of(run, split)
    stepping_share = gains.stepping_share(split, setup, machine.usable_cores)
    if not (doubts := limits.not_one_loop(run)):
        advice = trials.advice_on_threads() if trials else "--try measures what that gains."
        too_many_threads = pressure.oversubscribed(run, machine, advice) if advice else []
        timed = (decode_hint(list[StandInTime], t.data, STAND_IN) for t in record.of(STAND_IN))
        predicted = gains.predict(run, split, setup, next(timed, []), machine.usable_cores)
        if trials:  # What keeps the batch was measured, and needs no prediction.
            predicted = [gain for gain in predicted if gain.changes_batch or not gain.vector]
        if too_many_threads:  # A stand-in has no threads, so it cannot stand for these steps.
            predicted = [gain for gain in predicted if not gain.vector]
        advised = gains.recommendations(predicted, setup)
        result.tables["gains"] = [gain.row for gain in predicted]
        result.findings += [
            limit(run, split, predicted, stepping_share),
            *too_many_threads,
            *advised,
        ]
        result.findings += _too_little_training(run, split)
        if not (advised or trials) and any(gain.vector for gain in predicted):
            result.findings.append(_no_speedup(machine))
    result.findings += doubts + trend.slowdown(run, split)
    result.findings += pressure.memory_growth(run, last.first_update or last.first_step, machine)
    result.findings += _evaluation_findings(split) + limits.caveats(run, split)
    _add_lines(result, lines.of_the_wait(run.lines, stepping_share if run.workers.count else 1.0))


def _add_lines(result: Analysis, hot: list[HotLine]) -> None:
    if hot and result.tables["phases"]:
        result.tables["lines"] = lines.rows(hot, result.tables["phases"])
        result.findings += lines.findings(hot, result.tables["phases"])


def _phase_rows(run: Run, split: Split) -> list[Row]:
    spent = split.spent
    calls = {"env_step": spent.calls, "env_reset": spent.resets, "acting": spent.calls}
    calls["learning"] = spent.updates
    calls["evaluation"] = sum(site.calls for site in split.splitter.evaluation)
    rows = phase_rows(split.phases, calls)
    if run.workers.count:
        stepping = next(row for row in rows if row.case["phase"] == "env_step")
        stepping.metrics["worker_cpu_s"] = Metric(run.workers.process_cpu_s, unit="s")
    return rows


def limit(run: Run, split: Split, predicted: list[Gain], stepping_share: float = 1.0) -> Finding:
    """Name the phase that takes the most time, and say what a faster environment would gain."""
    spent, main = split.spent, split.splitter.main
    learning = "Learning"
    if split.splitter.infers_learning and not run.timeline[-1].updates:
        learning = "A pause that recurs between steps, presumably for learning,"
    parts = {
        codes.ENV_BOUND: ("The environment", spent.env),
        codes.POLICY_BOUND: ("Acting" if spent.updates else "The work between steps", spent.acting),
        limits.LEARNER_BOUND: (learning, split.phases["learning"]),
    }
    code = max(parts, key=lambda part: parts[part][1])
    subject, seconds = parts[code]
    training_s = split.wall_s - split.phases["startup"]
    share = percent(seconds / training_s)
    message = f"{subject} is the limit: after the start, it takes {share} of the time"
    if spent.evaluation > max(seconds, split.phases["other"]):
        message = (
            f"Evaluation takes {percent(spent.evaluation / training_s)} of the time after the "
            f"start, so do less of it first. {subject} leads the rest, with {share}"
        )
    elif split.phases["other"] > seconds:
        message = (
            f"{percent(split.phases['other'] / training_s)} of the time after the start cannot be "
            f"attributed: it lies in gaps between steps. {subject} leads the rest, with {share}"
        )
    twice, free = (number(gain.training_speedup, 3) for gain in predicted[:2])
    name = main.layers[0].rpartition(".")[2] + (f" x{main.size}" if main.size > 1 else "")
    message += (
        f". An environment twice as fast would give {twice}x, and a free one {free}x. Seen: "
        f"{counted(spent.steps, 'step')} of {name} and {counted(spent.updates, 'update')} in "
        f"{duration(split.wall_s)}, at {number(spent.steps / spent.total)} steps/s after the start."
    )
    if code == codes.ENV_BOUND and stepping_share < 0.5:
        message += (
            " Most of that wait is not in the steps: the vector is sending observations and infos, "
            "or its workers wait for a core. --try measures other vectors."
        )
    elif code == codes.ENV_BOUND:
        message += " `envmeter profile` shows where a step spends its time."
    return Finding(code, "info", message, headline=True)


def _too_little_training(run: Run, split: Split) -> list[Finding]:
    """Warn if too little training was seen to trust the shares."""
    longer = "Raise --seconds." if run.ending == "out of time" else "Watch a longer run."
    if not split.spent.updates:
        reason = "no learning was seen. If the run learns at every step without PyTorch, that is "
        reason += "inside acting." if run.ending == "exited" else f"inside acting. {longer}"
    elif split.spent.total < LEAST_TRAINING_S:
        reason = f"only {duration(split.spent.total)} of training was seen. {longer}"
    elif run.ending != "exited" and split.rounds < 3:
        reason = f"it saw under three rounds of learning, so the shares are rough. {longer}"
    else:
        return []
    return [Finding(codes.PARTIAL, "warning", f"Partial: {reason}", headline=True)]


def _no_speedup(machine: Machine) -> Finding:
    message = "No other vector or size is predicted to be clearly faster."
    if machine.load > machine.logical_cores:
        message += (
            f" But the load was {machine.load:g} on {counted(machine.logical_cores, 'core')} at "
            "the start, and on idle cores a parallel vector may be."
        )
    return Finding(codes.NO_SPEEDUP, "info", message, headline=True)


def _evaluation_findings(split: Split) -> list[Finding]:
    places = listed((f"{site.function} ({site.place})" for site in split.splitter.evaluation), 3)
    share = percent(split.spent.evaluation / split.wall_s)
    message = f"Evaluation takes {share} of the run. It steps in {places}."
    return [Finding(Code("evaluation"), "info", message)] if places else []


def _ending_findings(run: Run, options: Options) -> list[Finding]:
    if run.ending == "out of time" and not options.try_:
        message = (
            f"After {duration(run.end - run.start)}, envmeter ended the command as Ctrl-C would. "
            "It is no longer running. The gains leave out its start."
        )
        return [Finding(Code("stopped"), "info", message)]
    if run.ending == "exited" and run.status:
        message = f"The command failed, with status {run.status}. This is what was seen until then."
        return [Finding(Code("command-failed"), "error", message)]
    return []
