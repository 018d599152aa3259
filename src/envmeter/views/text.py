"""Keeps users' text as text, and words the parts of a report that all views show alike."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from envmeter.model.codec import Json
from envmeter.model.report import Report

# Control characters, what reorders or hides text, halves of surrogate pairs, and what XML bans.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """With anything that a terminal would act on written as an escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(value: Json) -> str:
    return printable("" if value is None else str(value)).replace("\n", "\\n").replace("\t", "\\t")


def file_name(text: str) -> str:
    """Fit to be part of one: no folders, and at most 60 bytes."""
    return re.sub(r"[^\w.-]", "_", text).encode()[:60].decode(errors="ignore")


def nearby(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def own(report: Report) -> Report:
    """Without the rows and findings of its parts."""
    tables = {name: [r for r in rows if not r.part] for name, rows in report.tables.items()}
    return replace(report, tables=tables, findings=[f for f in report.findings if not f.part])


def leaves(report: Report, prefix: str = "") -> Iterator[tuple[str, Report]]:
    """Each part at any depth, with its full name, and without the parts that are in it."""
    for part in report.parts:
        yield one_line(name := prefix + part.name), own(part)
        yield from leaves(part, f"{name}: ")


def title(report: Report) -> str:
    if records := report.settings.get("records"):
        return f"report of {len(records)} records"
    first = next(iter(own(report).tables.get("comparison", ())), None)
    subject = (
        f"{first.case['base']} -> {first.case['new']}"
        if first
        else report.settings.get("target") or report.settings.get("suite")
    )
    return " ".join(
        map(one_line, filter(None, [report.study, report.settings.get("mode"), subject]))
    )


def machine_line(report: Report) -> str:
    machine = report.machine
    if not machine.get("system"):
        return ""
    python = machine.get("packages", {}).get("python", machine["python"])
    cores = f"{machine['usable_cores']:g} usable cores"
    commit = machine["git_commit"] and f"commit {machine['git_commit'][:8]}"
    parts = [machine["cpu"], cores, *dict.fromkeys(machine["gpus"]), f"Python {python}", commit]
    return one_line(", ".join(filter(None, parts)))
