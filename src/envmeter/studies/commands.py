"""The shell command that repeats a run."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import MISSING, Field, fields
from typing import Any

from envmeter.model.codec import Json, encode
from envmeter.studies.options import READ_FROM, flag

_POSITIONAL = ("mode", "target", "new", "suite", "records")


def command(study: str, settings: Any) -> str:
    """With every option that is not at its default."""
    given = {
        each.name: value
        for each in fields(settings)
        if READ_FROM not in each.metadata
        and (value := encode(getattr(settings, each.name))) != encode(_default(each))
    }
    words = ["envmeter", study]
    for value in (given.pop(name) for name in _POSITIONAL if name in given):
        words += value if isinstance(value, list) else [value]
    return shlex.join([*words, *(w for name, each in given.items() for w in _option(name, each))])


def _default(field: Field[Any]) -> object:
    if field.default_factory is not MISSING:
        return field.default_factory()
    return None if field.default is MISSING else field.default


def _option(name: str, value: Json) -> Iterator[str]:
    if value is True and name != "task":
        yield flag(name)
    elif isinstance(value, dict) and name.endswith("_arg"):
        for key, each in value.items():
            yield from (flag(name), f"{key}={json.dumps(each)}")
    elif name == "checkpoint":
        yield from (f"{flag(name)}={each}" for each in value)
    else:
        listed = value if isinstance(value, list) and name != "task" else [value]
        text = ",".join(each if isinstance(each, str) else json.dumps(each) for each in listed)
        yield from [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
