"""Reads a TOML file that a user wrote."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomllib

from envmeter.errors import UsageError, suggest
from envmeter.model.text_file import read_text

LARGEST_MB = 1
MOST_KEY_PARTS = 64
"""The parser's time and memory grow with the square of a key's parts."""
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MOST_KEY_PARTS}}}"""
)


def read(path: Path, what: str) -> dict[str, Any]:
    if _LONG_KEY.search(text := read_text(path, what, LARGEST_MB)):
        raise UsageError(f"The {what} {path} has a key of more than {MOST_KEY_PARTS} dotted parts.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"The {what} {path} nests too deeply.") from None
    except ValueError as error:
        raise UsageError(f"The {what} {path} is not valid TOML: {error}.") from None


def keyed(table: Mapping[str, Any], known: Iterable[str], where: str) -> dict[str, Any]:
    """Normalise the case and hyphens of a table's keys, and refuse unknown or repeated keys."""
    names, normalised = list(known), {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name not in names:
            fix = suggest(name, names) or f" The keys are: {', '.join(names)}."
            raise UsageError(f"{where} has the unknown key {key!r:.60}.{fix}")
        if name in normalised:
            raise UsageError(f"{where} sets {name} twice: remove one.")
        normalised[name] = value
    return normalised


def as_keys(message: str) -> str:
    """Rewrite the flags in a message as the keys of a TOML file."""
    return re.sub(r"(?<![\w'-])--([a-z][a-z-]*)", lambda name: name[1].replace("-", "_"), message)
