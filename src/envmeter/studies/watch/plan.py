"""Runs the user's command under the hook, and then tries the vectors that might suit it better."""

from envmeter.engine.context import Context
from envmeter.model import Case, Target, Trial
from envmeter.studies.watch import command, limits, stand_in
from envmeter.studies.watch.options import Options
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import PROBE, STAND_IN, Run
from envmeter.studies.watch.setup import LEAST_TRAINING_S, setup_of
from envmeter.studies.watch.streams import Streams
from envmeter.studies.watch.trials import plan as trials


def run(context: Context, options: Options) -> None:
    subject = Case(Target(options.target or ""))
    watched = (
        trials.first_run(context, options) if options.try_ else _watch(context, options, subject)
    )
    context.add(PROBE, subject, watched)
    if watched.ending == "interrupted":
        raise KeyboardInterrupt
    if not limits.saw_training(watched) or limits.not_one_loop(watched):
        return
    split = Split.of(watched)
    setup = setup_of(watched, split)
    if options.try_ and not watched.status:
        trials.run(context, options, subject, watched)
    if split.spent.total >= LEAST_TRAINING_S and setup and not watched.other_steppers:
        context.progress.stage("timing other vectors")
        context.add(STAND_IN, subject, stand_in.time_vectors(context.unrecorded(), setup))


def _watch(context: Context, options: Options, subject: Case) -> Run:
    if options.seconds:
        note = f"After {options.seconds:g} s, envmeter will end this command as Ctrl-C would."
        context.progress.note(note)
    streams = Streams(folder := context.host.folder / "watch")

    def save(so_far: command.CommandResult) -> bool:
        context.recorder.draft(Trial(PROBE, subject, data=streams.read(so_far)))
        return False

    with command.watching_for_signals() as was_group_signalled:
        process = command.launch(options, folder)
        outcome = command.follow(process, options.seconds, save)
        if outcome.ending != "exited":
            was_signalled = outcome.ending == "interrupted" and was_group_signalled()
            command.stop(process, was_signalled=was_signalled)
    process.wait()
    return streams.read(outcome, is_final=True)
