"""Runs the script in a sandbox: once to watch it, and then in turns under each change."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path

from envmeter.engine.context import Context
from envmeter.errors import UsageError
from envmeter.model import Case, Failure
from envmeter.model.telemetry import TELEMETRY_OFF
from envmeter.runner import project, reaper, sandbox
from envmeter.studies.watch import command
from envmeter.studies.watch.hook import trial as hook
from envmeter.studies.watch.hook_files import text_lines
from envmeter.studies.watch.options import Options
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import TRIAL, Run, TrialTime
from envmeter.studies.watch.streams import Streams
from envmeter.studies.watch.trials import changes, turns
from envmeter.studies.watch.trials.analysis import MOST_ROUNDS, Trials
from envmeter.studies.watch.trials.changes import ONE_THREAD, UNCHANGED, Change, Stretch
from envmeter.studies.watch.trials.turns import TimedRun

LEAST_S, WATCHED_ROUNDS, LONGEST_TRAINING_S, LONGEST_S = 6.0, 3, 30.0, 600.0
"""The first run trains for `LEAST_S` and `WATCHED_ROUNDS`, as far as the two limits allow."""
PATIENCE, SLACK_S = 3.0, 20.0
"""A trial is given up after this multiple of the unchanged script's time, and the slack."""
LOG = "output"
# These keep a script working without its tracking service, which it cannot reach in any case.
TRACKING_OFF = {
    "WANDB_MODE": "disabled",
    "COMET_START_ONLINE": "0",
    "NEPTUNE_MODE": "debug",
    "CLEARML_OFFLINE_MODE": "1",
    "SWANLAB_MODE": "disabled",
    "MLFLOW_TRACKING_URI": "",
    "HF_HUB_OFFLINE": "1",
}
_numbers = count()


def first_run(context: Context, options: Options) -> Run:
    """Watch the unchanged script until it has trained for long enough to plan the trials."""
    _require_sandbox(context)
    context.progress.note(
        "The script will run several times, briefly. These runs have no network, and all that they "
        "write is discarded."
    )
    context.progress.stage("watching the unchanged script")
    with _sandboxed(context, options, {}) as (process, folder, _):
        streams = Streams(folder)
        outcome = command.follow(
            process,
            options.seconds or LONGEST_S,
            lambda so_far: not options.seconds and _has_trained(streams.read(so_far)),
        )
    if outcome.status:
        raise UsageError(
            f"The command failed, with status {outcome.status}. Under --try it has no network and "
            "no input, so it cannot use a running server. Nor can it rename a folder that existed "
            f"before. It printed:\n{_tail(folder)}"
        )
    return streams.read(outcome, is_final=True)


def run(context: Context, options: Options, subject: Case, watched: Run) -> None:
    """Play rounds, in an order that turns, until each change is decided."""
    waiting = changes.candidates(watched, context.machine.usable_cores)
    if not (stretch := changes.stretch(watched)):
        return
    patience_s = PATIENCE * (watched.end - watched.start) + SLACK_S
    for number in range(MOST_ROUNDS):
        if not waiting:
            return
        order = [Change(UNCHANGED), *waiting]
        order = order[number % len(order) :] + order[: number % len(order)]
        turn_s = turns.turn_seconds(watched, len(order), context.machine)
        for group in [order] if turn_s else [[change] for change in order]:
            context.progress.stage(f"round {number + 1}: {', '.join(c.name for c in group)}")
            outcomes = _time(context, options, group, stretch, patience_s, turn_s)
            for change, outcome in zip(group, outcomes, strict=True):
                context.add(TRIAL, subject, outcome, number, key=change.name)
        undecided = Trials(context.recorder.record, watched).undecided()
        waiting = [change for change in waiting if change.name in undecided]


def _has_trained(so_far: Run) -> bool:
    if so_far.rollouts or not so_far.timeline:
        return bool(so_far.rollouts and so_far.rollouts.total_s >= LEAST_S)
    split = Split.of(so_far)
    is_enough = split.rounds >= WATCHED_ROUNDS and split.spent.total >= LEAST_S
    return is_enough or split.spent.total >= LONGEST_TRAINING_S


def _time(
    context: Context,
    options: Options,
    group: list[Change],
    stretch: Stretch,
    patience_s: float,
    turn_s: float | None,
) -> list[TrialTime | Failure]:
    """Start a run under each change, and pause it at the stretch. Then let them take turns.

    With no length for a turn, the group is one change, whose run is never paused.
    """
    runs = []
    with ExitStack() as stack:
        for change in group:
            of_hook = {hook.VARIABLE: json.dumps(asdict(stretch) | change.swap)}
            started = stack.enter_context(_sandboxed(context, options, change.variables | of_hook))
            runs.append(TimedRun(*started, patience_s))
            if turn_s:
                runs[-1].run_to_stretch()
        if turn_s:
            turns.take_turns(runs, turn_s)
        else:
            runs[0].run_alone()
    return [_outcome(change, timed, patience_s) for change, timed in zip(group, runs, strict=True)]


def _outcome(change: Change, timed: TimedRun, patience_s: float) -> TrialTime | Failure:
    if len(timed.marks) < 2:
        if timed.is_overdue:
            return Failure("timeout", f"it was given up after {patience_s:.0f} s")
        last_line = _tail(timed.folder).rpartition("\n")[2]
        return Failure("unsupported", f"the script ended early: {last_line}")
    if change.swap and not (timed.folder / hook.SWAPPED).exists():
        return Failure("unsupported", "the script's vector could not be swapped")
    if change.name == ONE_THREAD and (timed.folder / hook.OWN_THREADS).exists():
        return Failure("unsupported", "the script sets its own number of threads")
    return TrialTime(change.name, timed.lead_s, timed.stretch_s)


@contextmanager
def _sandboxed(
    context: Context, options: Options, variables: dict[str, str]
) -> Iterator[tuple[command.Process, Path, str]]:
    """Run the command for a block, and then kill all that it started."""
    name = f"trial-{next(_numbers)}"
    (folder := context.host.folder / name).mkdir()
    mark = context.host.mark(name)
    with (folder / LOG).open("wb") as log:
        process = command.launch(
            options,
            folder,
            sandbox.prefix(folder, project.find().folder),
            TELEMETRY_OFF | TRACKING_OFF | variables | {reaper.MARK: mark},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    with context.host.ending_group(process.pid):  # A child may have dropped the mark.
        try:
            yield process, folder, mark
        finally:
            reaper.end(reaper.marked(mark), [process.pid])
            process.wait()


def _require_sandbox(context: Context) -> None:
    (folder := context.host.folder / "sandbox").mkdir()
    words = [*sandbox.prefix(folder, project.find().folder), "true"]
    if sys.platform != "linux" or subprocess.run(words, capture_output=True).returncode:
        raise UsageError(
            "--try needs Linux's mount namespaces, to keep its runs from your checkpoints and "
            "logs, and this machine allows none. Give a container the capability SYS_ADMIN, or "
            "leave --try out for predictions."
        )


def _tail(folder: Path) -> str:
    return "\n".join(line[:300] for line in text_lines(folder / LOG)[-8:])
