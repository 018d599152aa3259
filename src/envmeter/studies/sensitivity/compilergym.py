"""The CSV files of CompilerGym's sensitivity analysis: no header, a name and its trials a line."""

import csv
import re
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from envmeter.views.csv import cell
from envmeter.views.text import file_name

_NAMES = {
    "actions": ("actions_{}.rewards.csv", "actions_{}.runtimes.csv"),
    "tasks": ("benchmarks_{}.csv", "benchmarks_{}_runtimes.csv"),
}
# A pass such as -adce has to keep its name, and can do no harm in a spreadsheet.
_FLAG = re.compile(r"-[\w-]+")

Line = tuple[str, Sequence[float], Sequence[float]]
"""A name, its rewards, and the seconds that each of them took."""


def files(mode: str, reward: str, lines: Sequence[Line], folder: Path) -> dict[Path, str]:
    rewards, runtimes = (folder / each.format(file_name(reward)) for each in _NAMES[mode])
    return {
        rewards: _render([(name, values) for name, values, _ in lines]),
        runtimes: _render([(name, seconds) for name, _, seconds in lines]),
    }


def _render(lines: list[tuple[str, Sequence[float]]]) -> str:
    writer = csv.writer(out := StringIO(), lineterminator="\n")
    for name, values in lines:
        writer.writerow(
            [name if _FLAG.fullmatch(name) else cell(name), *map(repr, values)]
            + [""] * (not values)
        )
    return out.getvalue()
