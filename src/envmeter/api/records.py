"""Saved runs."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from envmeter.api.perform import save
from envmeter.api.types import Files
from envmeter.errors import UsageError
from envmeter.model import store
from envmeter.model.record import Record
from envmeter.model.report import Report
from envmeter.model.text_file import File
from envmeter.studies import catalog
from envmeter.studies.compare import records as compare_records
from envmeter.studies.compare.plan import CHECKS
from envmeter.studies.history import plan as history
from envmeter.views import files

MOST_RECORDS = 500


def report(record: File, *more: File, output: Files = None) -> Report:
    """Make the report of a saved run again. Nothing is measured, and no code in it is run.

    Several records become the `parts` of one report, with the history of each target among them.
    """
    paths = list(dict.fromkeys(map(Path, (record, *more))))
    if len(paths) > MOST_RECORDS:
        raise UsageError(f"A report holds at most {MOST_RECORDS} records: name fewer.")
    outputs, stored = files.check(output, keep=paths), list(map(store.read, paths))
    whole = history.gather(stored) if len(stored) > 1 else stored[0]
    try:
        made, _ = catalog.report_stored(whole)
    except UsageError:
        for each in stored:  # To name the one that is damaged.
            catalog.report_stored(each)
        raise
    return save(made, whole, outputs)


def is_record(side: object) -> TypeGuard[File]:
    return isinstance(side, str | os.PathLike) and Path(side).suffix.lower() in (".jsonl", ".json")


def compare(base: object, new: object, threshold: float, gate: bool, output: Files) -> Report:
    if not (is_record(base) and is_record(new)):
        raise UsageError("A record can only be compared with another: name two .jsonl files.")
    threshold = CHECKS["threshold"]("threshold", threshold)
    outputs = files.check(output, keep=[Path(base), Path(new)], has_record=False)
    stored = store.read(Path(base)), store.read(Path(new))
    sides = catalog.report_stored(stored[0])[1], catalog.report_stored(stored[1])[1]
    analysis = compare_records.analyse(stored, sides, threshold / 100, gate)
    settings = {"target": str(base), "new": str(new), "threshold": threshold, "gate": gate}
    header = replace(stored[1].header, study="compare", settings=settings)
    return save(catalog.report(Record(header, complete=True), analysis), None, outputs)
