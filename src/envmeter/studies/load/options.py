"""The options of `load`: their flags, help, defaults and validation."""

import math
from typing import Annotated

from annotated_types import Interval

from envmeter.errors import UsageError
from envmeter.options import PlayOptions, Syntax, items, option
from envmeter.options.types import Seconds

MOST_SESSIONS = 10_000
LONGEST_THINK_S = 3600
SESSIONS = (1, 8, 64)


def _think(name: str, value: object) -> tuple[float, ...]:
    try:
        seconds = tuple(map(float, items(name, value, 2, repeats=True)))
    except (TypeError, ValueError):
        seconds = (math.nan,)
    in_range = all(0 <= think_s <= LONGEST_THINK_S for think_s in seconds)
    if not in_range or (len(seconds) == 2 and not 0 < seconds[0] <= seconds[1]):
        raise UsageError(
            f"--think takes SECONDS, or MEDIAN,P99 with the smaller first, up to {LONGEST_THINK_S} "
            f"s, as in --think 2,15; not {value!r:.40}."
        )
    return seconds


ThinkTime = Annotated[
    tuple[float, ...],
    Syntax("SECONDS|MEDIAN,P99", _think, python_type="float | str | Sequence[float]"),
]
Sessions = Annotated[int, Interval(ge=1, le=MOST_SESSIONS)]


class Options(PlayOptions):
    """TARGET is an OpenEnv server, or an environment, whose instances then share one process as
    they would in a server.

    \b
    Examples:
      envmeter load ws://127.0.0.1:8000 --sessions 16,64,256 --think 2,15 --group 8
      envmeter load ws://127.0.0.1:8000 --think 1 --p99-ms 200
    """

    sessions: tuple[Sessions, ...] | None = option(
        "The loads to measure. With --p99-ms, the largest is the search's limit.  "
        f"[default: {','.join(map(str, SESSIONS))}]",
        defining=False,
    )
    think: ThinkTime | None = option(
        "The model's time before each step: fixed, or log-normal.  [default: 0]"
    )
    group: Sessions = option("Sessions that start each episode together.", 1)
    p99_ms: Annotated[Seconds, Syntax("MS")] | None = option(
        "Search for the most sessions whose steps stay within this.", defining=False
    )
    duration: Seconds = option("The steady window of each load.", 10.0, defining=False)
