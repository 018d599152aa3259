"""Runs the user's command under the hook, and then tries the vectors that might suit it better."""

from envmeter.engine.context import Context
from envmeter.model import Case, Target, Trial
from envmeter.studies.watch import command, stand_in
from envmeter.studies.watch.options import Options
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import PROBE, STAND_IN
from envmeter.studies.watch.setup import LEAST_TRAINING_S, setup_of
from envmeter.studies.watch.streams import Streams


def run(context: Context, options: Options) -> None:
    (folder := context.host.folder / "watch").mkdir()
    if options.seconds:
        note = f"After {options.seconds:g} s, envmeter will end this command as Ctrl-C would."
        context.progress.note(note)
    subject, streams = Case(Target(options.target or "")), Streams(folder)

    def save(so_far: command.CommandResult) -> None:
        context.recorder.draft(Trial(PROBE, subject, data=streams.read(so_far)))

    context.add(PROBE, subject, watched := streams.read(command.run(options, folder, save)))
    if watched.ending == "interrupted":
        raise KeyboardInterrupt
    if not watched.timeline or watched.learns_elsewhere or watched.other_steppers:
        return
    split = Split.of(watched)
    if split.spent.total >= LEAST_TRAINING_S and (setup := setup_of(watched, split)):
        context.progress.stage("timing other vectors")
        context.add(STAND_IN, subject, stand_in.time_vectors(context.unrecorded(), setup))
