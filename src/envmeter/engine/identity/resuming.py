"""Finds the run that `--resume` continues, or says why everything is measured again."""

from collections.abc import Iterator
from dataclasses import replace

from envmeter.engine import notices, registry
from envmeter.engine.analysis import listed
from envmeter.engine.identity import code, settings
from envmeter.errors import UsageError
from envmeter.model import Case, Code, Finding, Header, Record, Target, Trial, store
from envmeter.model.codec import DecodeError
from envmeter.model.folder import FOLDER
from envmeter.model.recorder import Recorder
from envmeter.options import BaseOptions

PROBE = "measured-again"


def find_earlier(recorder: Recorder, options: BaseOptions) -> None:
    """Set `recorder.earlier` to the latest run that is the same in everything, if there is one."""
    header, latest_changes = recorder.record.header, None
    for earlier in _runs_with_same_arguments(header):
        if not (changes := settings.changes(earlier.header, header)):
            # A suite compares the code of each of its runs by itself.
            is_suite = header.study not in registry.target_studies()
            changes = [] if is_suite else code.changes(earlier, options)
            if changes:
                note_changes(recorder, changes)
            else:
                not_carried_over = (PROBE, notices.PROBE)
                trials = [trial for trial in earlier.trials if trial.probe not in not_carried_over]
                recorder.earlier = replace(earlier, trials=trials)
            return
        latest_changes = latest_changes or changes
    if latest_changes is None:
        raise UsageError(
            f"{FOLDER}/ holds no run with these options. Repeat the interrupted command "
            "exactly, in the same folder; or leave out --resume to start anew."
        )
    note_changes(recorder, latest_changes)


def note_changes(recorder: Recorder, changes: list[str], part: str | None = None) -> None:
    """Record the changes that kept a run, or one part of it, from being resumed."""
    recorder.add(Trial(PROBE, Case(Target("")), data=changes, key=part))


def findings(record: Record) -> list[Finding]:
    messages = (
        f"{trial.key or 'It'} was measured again, and not resumed, because this has changed: "
        f"{listed(trial.data, most=6)}."
        for trial in record.of(PROBE)
    )
    return [Finding(Code(PROBE), "info", message) for message in messages]


def _runs_with_same_arguments(header: Header) -> Iterator[Record]:
    """Yield the runs of this study with the same positional arguments, the latest first."""
    declared = registry.options_model(header.study).declared()
    names = [name for name, option in declared.items() if option.position is not None]
    paths = FOLDER.glob(f"*-{header.study}-*.jsonl")
    for path in sorted(paths, key=lambda path: path.lstat().st_mtime_ns, reverse=True):
        try:
            earlier = store.read(path)
            registry.options_model(header.study).from_settings(earlier.header.settings)
        except (UsageError, DecodeError):  # Skip the damaged records of other runs.
            continue
        if all(earlier.header.settings.get(name) == header.settings[name] for name in names):
            yield earlier
