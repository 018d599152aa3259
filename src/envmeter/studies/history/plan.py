"""Combines saved records into one, oldest first."""

from collections.abc import Sequence
from dataclasses import replace

from envmeter.model import Record
from envmeter.studies.history.options import Options


def gather(records: Sequence[Record]) -> Record:
    ordered = sorted(records, key=lambda record: record.header.started)
    options = Options(records=tuple(str(record.path) for record in ordered))
    header = replace(ordered[-1].header, study="report", settings=options.settings(), name="")
    named = [
        replace(record, header=replace(record.header, name=f"{number}. {_name(record)}"))
        for number, record in enumerate(ordered, 1)
    ]
    return Record(header, complete=True, parts=named)


def _name(record: Record) -> str:
    settings = record.header.settings
    subject = settings.get("target") or settings.get("suite")
    return " ".join(map(str, filter(None, [subject, record.header.study, settings.get("mode")])))
