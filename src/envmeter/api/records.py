"""Saved runs."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from envmeter.api.perform import save
from envmeter.api.types import File, Files
from envmeter.errors import UsageError
from envmeter.model import store
from envmeter.model.record import Record
from envmeter.model.report import Report
from envmeter.studies import catalog
from envmeter.studies.compare import records as compare_records
from envmeter.studies.compare.plan import CHECKS
from envmeter.views import files


def report(record: File, *, output: Files = None) -> Report:
    """Make the report of a saved run again. Nothing is measured, and no code in it is run."""
    outputs = files.check(output, keep=[Path(record)])
    stored = store.read(Path(record))
    return save(catalog.report(stored, catalog.analyse_stored(stored)), stored, outputs)


def is_record(side: object) -> TypeGuard[File]:
    return isinstance(side, str | os.PathLike) and Path(side).suffix.lower() in (".jsonl", ".json")


def compare(base: object, new: object, threshold: float, gate: bool, output: Files) -> Report:
    if not (is_record(base) and is_record(new)):
        raise UsageError("A record can only be compared with another: name two .jsonl files.")
    threshold = CHECKS["threshold"]("threshold", threshold)
    outputs = files.check(output, keep=[Path(base), Path(new)], has_record=False)
    stored = store.read(Path(base)), store.read(Path(new))
    sides = catalog.analyse_stored(stored[0]), catalog.analyse_stored(stored[1])
    analysis = compare_records.analyse(stored, sides, threshold / 100, gate)
    settings = {"target": str(base), "new": str(new), "threshold": threshold, "gate": gate}
    header = replace(stored[1].header, study="compare", settings=settings)
    return save(catalog.report(Record(header, complete=True), analysis), None, outputs)
