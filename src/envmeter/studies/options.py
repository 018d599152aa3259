"""Checks what users give, as text from the command line or as values from Python."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from envmeter.errors import UsageError, suggest
from envmeter.model.case import Target
from envmeter.model.codec import Json, encode
from envmeter.runner import interpreter

MOST_WORKERS = 1024
LONGEST_LIST = 256
LONGEST_VALUE = 100_000
DEEPEST_VALUE = 32
LARGEST_SEED = 2**30  # Seeds derived from it must still fit EnvPool's 32 bits.

READ_FROM = "read from"
"""In a field's metadata: the option whose file it holds, so a record does not need the file."""

Arguments = Mapping[str, Any] | Iterable[str] | str | None
Check = Callable[[str, Any], Any]
"""Takes an option's name and what was given, and returns the clean value or raises."""


@dataclass(frozen=True, kw_only=True)
class Common:
    """The options of every study. A settings field has the name of its option."""

    target: str
    env_arg: dict[str, Json] = field(default_factory=dict)
    python: str | None = None
    adapter: str | None = None
    seed: int = 0
    timeout: float = 60.0

    @property
    def subject(self) -> Target:
        return Target(self.target, self.env_arg, self.python, self.adapter)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_keys(message: str) -> str:
    """A message about flags, for someone who wrote them as keys in a file."""
    return re.sub(r"(?<![\w'-])--([a-z][a-z-]*)", lambda name: name[1].replace("-", "_"), message)


def whole(name: str, value: object, least: int = 1, most: int = 10**12) -> int:
    number = value
    if isinstance(value, str) and len(value) < 20 and value.strip().removeprefix("-").isdecimal():
        number = int(value)
    if not isinstance(number, Integral) or isinstance(number, bool):
        raise UsageError(f"{flag(name)} takes whole numbers, not {value!r:.40}.")
    if not least <= int(number) <= most:
        bound = f"at least {least}" if int(number) < least else f"at most {most:,}"
        raise UsageError(f"{flag(name)} must be {bound}, not {number}.")
    return int(number)


def up_to(most: int, least: int = 1) -> Check:
    return lambda name, value: whole(name, value, least, most)


def switch(name: str, value: object) -> bool:
    if value not in (True, False):
        raise UsageError(f"{flag(name)} is true or false, not {value!r:.40}.")
    return bool(value)


def text(name: str, value: object) -> str:
    return str(value).strip()


def positive(name: str, value: object, most: float = 86_400) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise UsageError(f"{flag(name)} takes a number, without quotes, not {value!r:.40}.")
    if value > most or not value > 0:  # type: ignore[operator]
        raise UsageError(f"{flag(name)} must be above 0 and at most {most:,}, not {value!r:.40}.")
    return float(value)


def items(
    name: str, value: object, most: int = LONGEST_LIST, *, repeats: bool = False
) -> list[Any]:
    """A comma-separated text, a sequence or one value, as a list; by default with no repeats."""
    found: list[Any] = []
    for each in value if isinstance(value, Iterable) and not isinstance(value, str) else [value]:
        found += filter(None, map(str.strip, each.split(","))) if isinstance(each, str) else [each]
        if len(found) > most:
            raise UsageError(f"{flag(name)} takes at most {most:,} values.")
    if not found:
        raise UsageError(f"{flag(name)} needs at least one value.")
    return found if repeats else list({repr(each): each for each in found}.values())


def wholes(name: str, value: object, most: int) -> tuple[int, ...]:
    return tuple(dict.fromkeys(whole(name, each, most=most) for each in items(name, value)))


def choice(name: str, value: object, known: Iterable[str]) -> str:
    by_folded = {each.casefold(): each for each in known}
    if (found := by_folded.get(str(value).strip().casefold())) is None:
        names = list(by_folded.values())
        raise UsageError(
            f"{flag(name)} cannot be {value!r:.40}.{suggest(str(value), names)} "
            f"It takes: {', '.join(names)}."
        )
    return found


def at_most_one(**given: object) -> None:
    named = [flag(name) for name, value in given.items() if value is not None]
    if len(named) > 1:
        raise UsageError(f"{' and '.join(named)} cannot be given together: choose one.")


def arguments(name: str, value: object) -> dict[str, Json]:
    """A mapping, or texts of the form KEY=VALUE."""
    if isinstance(value, Mapping):
        pairs = dict(value)
    else:
        pairs = {}
        for each in (
            value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        ):
            key, equals, given = str(each).partition("=")
            if not equals or not key.strip():
                raise UsageError(f"{flag(name)} takes KEY=VALUE, not {each!r:.60}.")
            pairs[key.strip()] = json_or_text(name, given)
    return {str(key): json_safe(name, each) for key, each in pairs.items()}


def json_or_text(name: str, text: str) -> Json:
    if len(text) > LONGEST_VALUE:
        raise UsageError(f"A value of {flag(name)} is longer than {LONGEST_VALUE:,} characters.")
    # "False" as text would be true to the environment, and nobody means that.
    spelt_as_python = {"True": True, "False": False, "None": None}
    try:
        return spelt_as_python[text] if text in spelt_as_python else json.loads(text)
    except RecursionError:
        raise UsageError(f"A value of {flag(name)} nests more than {DEEPEST_VALUE} deep.") from None
    except ValueError:
        return text


def json_safe(name: str, value: object, depth: int = 0) -> Json:
    if depth > DEEPEST_VALUE:
        raise UsageError(f"A value of {flag(name)} nests more than {DEEPEST_VALUE} deep.")
    if isinstance(value, list | tuple):
        return [json_safe(name, each, depth + 1) for each in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: json_safe(name, each, depth + 1) for key, each in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    finite = isinstance(value, Integral) or (isinstance(value, Real) and math.isfinite(value))
    if value is None or isinstance(value, str) or finite:
        return encode(value)
    raise UsageError(
        f"{flag(name)} takes JSON values, and {value!r:.40} is not one. "
        "Write a factory that passes it, and use that as the target."
    )


CHECKS: dict[str, Check] = {
    "env_arg": arguments,
    "python": lambda name, value: interpreter.find(str(value)),
    "seed": up_to(LARGEST_SEED, least=0),
    "timeout": positive,
}
