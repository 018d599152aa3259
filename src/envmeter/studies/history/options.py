"""The options of `report`: their flags, help, defaults and validation."""

from dataclasses import MISSING

from envmeter.errors import UsageError
from envmeter.options import BaseOptions, option
from envmeter.options.types import FilePath, IsaacFormat, Paths

MAX_RECORDS = 500


class Options(BaseOptions):
    """Every run saves its record under .envmeter/ in the current folder. Several records of one
    target show its history.

    \b
    Examples:
      envmeter report run.jsonl -o run.md
      envmeter report .envmeter/*-throughput-*.jsonl -o history.html
      envmeter report startup.jsonl --isaac-format osmo --output-dir results
    """

    records: Paths = option(default=MISSING, position=1)
    output_dir: FilePath | None = option(
        "The folder for other tools' files.", aliases=["--output-path"], export="folder"
    )
    isaac_format: IsaacFormat | None = option(
        "For a startup record: omniperf, json, osmo, summary or schema.", export="format"
    )

    def check(self) -> None:
        if len(set(self.records)) > MAX_RECORDS:
            raise UsageError(f"A report holds at most {MAX_RECORDS} records: name fewer.")
