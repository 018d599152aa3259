"""Saved runs."""

from pathlib import Path

from envmeter.api.perform import save
from envmeter.api.types import File, Files
from envmeter.model import store
from envmeter.model.report import Report
from envmeter.studies import catalog
from envmeter.views import files


def report(record: File, *, output: Files = None) -> Report:
    """Make the report of a saved run again. Nothing is measured, and no code in it is run."""
    outputs = files.check(output, keep=[Path(record)])
    stored = store.read(Path(record))
    return save(catalog.stored_report(stored), stored, outputs)
