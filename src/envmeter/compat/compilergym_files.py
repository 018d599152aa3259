"""Exports CompilerGym's sensitivity CSV files: no header; each line is a name, then its trials."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from io import StringIO

from envmeter.model import Record, Report
from envmeter.options import Destination
from envmeter.studies.sensitivity import analysis
from envmeter.studies.sensitivity.options import Options
from envmeter.views.csv import cell
from envmeter.views.spec import Export
from envmeter.views.text import file_name

_NAMES = {
    "actions": ("actions_{}.rewards.csv", "actions_{}.runtimes.csv"),
    "tasks": ("benchmarks_{}.csv", "benchmarks_{}_runtimes.csv"),
}
# Names of passes such as -adce are not escaped: they must stay exact, and are harmless as formulas.
_FLAG = re.compile(r"-[\w-]+")


def export(record: Record, report: Report, to: Destination) -> Export:
    options, outcomes = Options.from_settings(report.settings), analysis.outcomes(record)
    names = (
        pattern.format(file_name(options.reward or "reward")) for pattern in _NAMES[options.mode]
    )
    if options.mode == "tasks" and "compiler_gym" in report.machine["packages"]:
        outcomes = [replace(outcome, name=_as_uri(outcome.name)) for outcome in outcomes]
    rewards = _render([(outcome.name, outcome.rewards) for outcome in outcomes])
    runtimes = _render([(outcome.name, outcome.seconds) for outcome in outcomes])
    files = {to.folder / name: text for name, text in zip(names, (rewards, runtimes), strict=True)}
    return Export("CompilerGym's format", files)


def _as_uri(benchmark: str) -> str:
    return benchmark if "://" in benchmark else f"benchmark://{benchmark}"


def _render(lines: list[tuple[str, Sequence[float]]]) -> str:
    writer = csv.writer(out := StringIO(), lineterminator="\n")
    for name, values in lines:
        cells = list(map(repr, values)) or [""]
        writer.writerow([name if _FLAG.fullmatch(name) else cell(name), *cells])
    return out.getvalue()
