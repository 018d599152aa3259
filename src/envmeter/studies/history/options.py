"""The options of `report`."""

from dataclasses import MISSING, dataclass
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.options.model import BaseOptions, Destination, option
from envmeter.options.types import FilePath, IsaacFormat, Paths

MAX_RECORDS = 500


@dataclass(frozen=True, kw_only=True)
class Options(BaseOptions):
    """Show saved runs again.

    Every run saves its record under .envmeter/ in the current folder. Several records of one
    target show its history.

    \b
    Examples:
      envmeter report run.jsonl -o run.md
      envmeter report .envmeter/*-throughput-*.jsonl -o history.html
      envmeter report startup.jsonl --isaac-format osmo --output-dir results
    """

    records: Paths = option(default=MISSING, position=1)
    output_dir: FilePath | None = option(
        "Also write Isaac Lab's, CompilerGym's or Nitro's files here.",
        aliases=["--output-path"],
        saved=False,
    )
    isaac_format: IsaacFormat | None = option(
        "For a startup record: omniperf, json, osmo, summary or schema.", saved=False
    )

    def check(self) -> None:
        if len(set(self.records)) > MAX_RECORDS:
            raise UsageError(f"A report holds at most {MAX_RECORDS} records: name fewer.")

    @property
    def destination(self) -> Destination | None:
        if self.isaac_format is None and self.output_dir is None:
            return None
        return Destination(Path(self.output_dir or "."), self.isaac_format)
