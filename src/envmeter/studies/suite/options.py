"""The options of `run`: their flags, help, defaults and validation."""

from dataclasses import MISSING
from pathlib import Path
from typing import Annotated

from envmeter.options import RESUME, BaseOptions, Syntax, option
from envmeter.options.types import FilePath
from envmeter.studies.suite import suite_file
from envmeter.studies.suite.suite_file import Entry

_SUITE_FILE = Syntax("PATH", lambda name, value: suite_file.read(Path(str(value))))
Entries = Annotated[tuple[Entry, ...], _SUITE_FILE]


class Options(BaseOptions):
    """\b
    Example:
      envmeter run suite.toml -o suite.html

    \b
    where suite.toml holds:
      [[run]]
      study = ["check", "throughput"]
      target = "CartPole-v1"
      min_steps_per_s = 20_000
    """

    suite: FilePath = option(default=MISSING, position=1)
    runs: Entries = option(default=(), source="suite", free_on_resume=True)
    resume: bool = option(RESUME, False, saved=False)
