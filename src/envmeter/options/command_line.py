"""Writes options as the shell command that repeats their run."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import MISSING
from typing import Any

from envmeter.model import Json, encode
from envmeter.options.model import BaseOptions
from envmeter.options.validation import base_type, flag, syntax_of


def repeat_command(study: str, options: BaseOptions, order: Iterable[str] = ()) -> str:
    """Build the command, with every saved option that is not at its default.

    The options named in `order` come first, so that a record's command stays as it was written.
    """
    declared, settings = options.declared(), options.settings()
    positional: dict[int, list[str]] = {}
    flags: list[str] = []
    for name in dict.fromkeys([*(name for name in order if name in settings), *settings]):
        value = settings[name]
        option = declared[name]
        if option.source or (option.default is not MISSING and value == encode(option.default)):
            continue
        if option.position is None:
            flags += _words(flag(name), value, option.hint)
        else:
            positional[option.position] = value if isinstance(value, list) else [value]
    arguments = [word for position in sorted(positional) for word in positional[position]]
    if any(syntax_of(option.hint).is_command for option in declared.values()):
        return shlex.join(["envmeter", study, *flags, "--", *arguments])
    return shlex.join(["envmeter", study, *arguments, *flags])


def _words(name: str, value: Json, hint: Any) -> list[str]:
    """Return the command-line words that give the flag `name` this value."""
    kind = base_type(hint)
    if kind is bool:
        return [name]
    if kind is dict:
        return [word for key, item in value.items() for word in (name, f"{key}={json.dumps(item)}")]
    if syntax_of(hint).repeatable:
        return [f"{name}={item}" for item in value]
    values = value if kind is tuple else [value]
    text = ",".join(item if isinstance(item, str) else json.dumps(item) for item in values)
    return [f"{name}={text}"] if text.startswith("-") else [name, text]
