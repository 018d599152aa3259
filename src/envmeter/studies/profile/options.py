"""The options of `profile`: their flags, help, defaults and validation."""

from typing import Annotated

from envmeter.backends.registry import BACKENDS
from envmeter.options import PlayOptions, option
from envmeter.options.types import Count, Envs, RoundCount, Seconds, one_of

TOP_N = 30
# `shared` runs the layers that `sync` does, but in several processes at once.
_PROFILED = [
    name for name, backend in BACKENDS.items() if not backend.independent and name != "shared"
]
ProfiledBackend = Annotated[str, one_of(_PROFILED)]


class Options(PlayOptions):
    """A flame graph is saved beside the record, and by -o NAME.speedscope.json.

    \b
    Example:
      envmeter profile Ant-v5 --native
    """

    backend: ProfiledBackend | None = option("Such as sync or async.  [default: loop]")
    envs: Envs | None = option("The vector's size.")
    rounds: RoundCount = option("Fresh processes that time the layers.", 3, defining=False)
    duration: Seconds = option("The length of each pass.", 1.0, defining=False)
    top_n: Count | None = option(
        f"Hot functions and lines to report.  [default: {TOP_N}]", defining=False
    )
    native: bool = option("Add C frames, through py-spy.", False, defining=False)
