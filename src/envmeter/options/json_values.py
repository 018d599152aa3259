"""Reads option values that are JSON data, such as the KEY=VALUE of `--env-arg`."""

import json
import math
import os
from collections.abc import Mapping
from numbers import Integral, Real

from envmeter.errors import UsageError
from envmeter.model import Json, encode
from envmeter.options.validation import as_iterable, flag

LONGEST_VALUE = 100_000
DEEPEST_VALUE = 32


def arguments(name: str, value: object) -> dict[str, Json]:
    """Parse a mapping, or strings of the form KEY=VALUE."""
    if isinstance(value, Mapping):
        pairs = dict(value)
    else:
        pairs = {}
        for pair in as_iterable(value):
            key, equals, given = str(pair).partition("=")
            if not equals or not key.strip():
                raise UsageError(f"{flag(name)} takes KEY=VALUE, not {pair!r:.60}.")
            pairs[key.strip()] = json_or_text(name, given)
    return {str(key): json_safe(name, item) for key, item in pairs.items()}


def json_or_text(name: str, text: str) -> Json:
    """Parse text as JSON or as Python's True, False or None. Otherwise return it unchanged."""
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
    """Return a value as plain JSON data, or raise `UsageError` about the option `name`."""
    if depth > DEEPEST_VALUE:
        raise UsageError(f"A value of {flag(name)} nests more than {DEEPEST_VALUE} deep.")
    if isinstance(value, list | tuple):
        return [json_safe(name, item, depth + 1) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: json_safe(name, item, depth + 1) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    finite = isinstance(value, Integral) or (isinstance(value, Real) and math.isfinite(value))
    if value is None or isinstance(value, str) or finite:
        return encode(value)
    raise UsageError(
        f"{flag(name)} takes JSON values, and {value!r:.40} is not one. "
        "Write a factory that passes it, and use that as the target."
    )
