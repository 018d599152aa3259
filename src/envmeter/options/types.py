"""The types of options, each with its limits and the way that users write it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from annotated_types import Interval

from envmeter.errors import UsageError
from envmeter.model import LOCAL_RAY, Json, expanded, trajectories
from envmeter.options.interpreter import find_interpreter
from envmeter.options.json_values import arguments
from envmeter.options.validation import Syntax, as_iterable, choice, flag, items

MOST_WORKERS = 1024
ISAAC_3 = "-3"
"""After the name of a format, it asks for the file as Isaac Lab 3.0 writes it."""
_ISAAC_KINDS = ("omniperf", "json", "osmo", "summary", "schema")
ISAAC_FORMATS = {
    **{kind + release: kind + release for release in ("", ISAAC_3) for kind in _ISAAC_KINDS},
    "OmniPerfKPIFile": "omniperf",
    "JSONFileMetrics": "json",
    "LocalLogMetrics": "json",
    "OsmoKPIFile": "osmo",
}

_HOST_AND_PORT = re.compile(r"(?:ray://)?(?:[\w.-]{1,253}|\[[\da-fA-F:.]+\]):(\d{1,5})", re.ASCII)


def _ray_address(name: str, value: object) -> str:
    text = str(value).strip()
    if text.lower() in (LOCAL_RAY, "auto"):
        return text.lower()
    if not (match := _HOST_AND_PORT.fullmatch(text)) or int(match[1]) > 65535:
        raise UsageError(f"{flag(name)} takes HOST:PORT, auto or local, not {text!r:.60}.")
    return text


def one_of(names: Iterable[str]) -> Syntax:
    return Syntax("NAME", lambda name, value: choice(name, value, names))


def _isaac_formats(name: str, value: object) -> str:
    return ",".join(choice(name, item, ISAAC_FORMATS) for item in items(name, str(value)))


def _path(name: str, value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _trajectory_file(name: str, value: object) -> str:
    path = expanded(raw_path := _path(name, value))
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
        raise UsageError(
            f"{raw_path} is no regular file, and every worker reads it. Save it first."
        )
    trajectories.read(path)
    return raw_path


def _dataset_file(name: str, value: object) -> str:
    if not os.path.isfile(expanded(given := _path(name, value))):  # noqa: PTH113
        raise UsageError(f"There is no file {given}. {flag(name)} takes one on this machine.")
    return given


def _model_url(name: str, value: object) -> str:
    text = str(value).strip()
    with suppress(ValueError):
        url = urlsplit(text)
        is_plain = text.isascii() and text.isprintable() and " " not in text
        if is_plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return text
    raise UsageError(
        f"{flag(name)} takes an address, such as http://127.0.0.1:8000/v1. The model's name goes "
        "into --model-name."
    )


def _paths(name: str, value: object) -> tuple[str, ...]:
    return tuple(_path(name, item) for item in as_iterable(value))


Count = Annotated[int, Interval(ge=1, le=10**12)]
RoundCount = Annotated[int, Interval(ge=1, le=10_000)]
Workers = Annotated[int, Interval(ge=1, le=MOST_WORKERS)]
Envs = Annotated[int, Interval(ge=1, le=2**20)]
Seed = Annotated[int, Interval(ge=0, le=2**30)]  # Seeds derived from it must fit EnvPool's 32 bits.
Seconds = Annotated[float, Interval(gt=0, le=86_400), Syntax("SECONDS")]

Address = Annotated[str, Syntax("ADDRESS", lambda name, value: value, is_code=True)]
ActionList = Annotated[
    str, Syntax("ADDRESS", lambda name, value: value, is_code=True, python_type="Actions")
]
Arguments = Annotated[dict[str, Json], Syntax("KEY=VALUE", arguments, repeatable=True)]
RayAddress = Annotated[str, Syntax("ADDRESS", _ray_address)]
IsaacFormat = Annotated[str, Syntax("LIST", _isaac_formats)]
FilePath = Annotated[str, Syntax("PATH", _path, is_path=True)]
Paths = Annotated[tuple[str, ...], Syntax("FILE", _paths, repeatable=True, is_path=True)]
Interpreter = Annotated[
    str, Syntax("PATH", lambda _, value: find_interpreter(str(value)), is_path=True)
]
TrajectoryFile = Annotated[str, Syntax("FILE", _trajectory_file, is_path=True)]
DatasetFile = Annotated[str, Syntax("FILE", _dataset_file, is_path=True)]
ModelUrl = Annotated[str, Syntax("URL", _model_url)]
Fields = Annotated[tuple[str, ...], Syntax("FIELD")]
