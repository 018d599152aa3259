"""What a study's `view.py` declares: the columns and charts of its tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from envmeter.model import Finding, Report, Row
from envmeter.views.html.drawing import Chart


class Column(NamedTuple):
    metric: str
    heading: str
    margin: bool = False
    unless_like: str | None = None
    """Leave the column out where it would only repeat this other metric."""
    quoted: bool = False
    """Whether the answer quotes it. It is then the last that a narrow terminal leaves out."""
    with_unit: bool = False
    """Whether each row has a unit of its own, which then gets a column."""


class RowLimit(NamedTuple):
    rows: int
    lifted_by: tuple[str, ...] = ()
    """The options that show all rows if given. The note under the table names the first."""
    shared_by: str = ""
    """The key whose values each get an equal share of the rows."""


@dataclass(frozen=True)
class Table:
    """How a person sees a table. JSON and CSV hold all of it, whatever is said here."""

    columns: Sequence[Column] = ()
    """Most important first, since a narrow terminal drops the last. By default, all metrics."""
    charts: Callable[[list[Row], Report], Iterable[Chart]] = lambda rows, report: ()
    shown: Callable[[list[Row]], bool] = bool
    in_brief: Callable[[Row], bool] = lambda row: True
    """Which rows are shown where room is short."""
    is_detail: bool = False
    """Whether the terminal shows it only with `--verbose`."""
    is_summary: bool = False
    """Whether the answer quotes every row, so that none may be left out."""
    is_ranking: bool = False
    """Whether its last rows matter as much as its first."""
    limit: RowLimit | None = None
    hidden_keys: tuple[str, ...] = ()
    key_formats: Mapping[str, Callable[[str], str]] = field(default_factory=dict)


FILES_ONLY = Table(shown=lambda rows: False)


class Export(NamedTuple):
    """Files for another tool."""

    title: str
    files: dict[Path, str]
    text: str = ""
    """Shown under their paths."""


@dataclass(frozen=True)
class View:
    tables: Mapping[str, Table] = field(default_factory=dict)
    subject: Callable[[Report], str] = lambda report: str(report.settings.get("target") or "")
    """What follows the study's name in the title."""
    attachment: Callable[[Report, Path], Export | None] | None = None
    """Makes the files that every run saves beside its record, whose path it is given."""
    derived_tables: Callable[[Report], dict[str, list[Row]]] = lambda report: {}
    """Makes tables for people alone, out of the report's. One may replace a table of its name."""
    sums_up_parts: bool = False
    """Whether its answer speaks for its parts. Their charts then go together, under it."""
    is_pressing: Callable[[Finding, Report], bool] = lambda answer, report: True
    """Whether one of its answers deserves room on the one screen."""
    verbose_with: tuple[str, ...] = ()
    """The options that ask for more than one screen."""
