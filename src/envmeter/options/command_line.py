"""Writes options as the shell command that repeats their run."""

import json
import shlex
from dataclasses import MISSING
from typing import Any

from envmeter.model import Json, encode
from envmeter.options.model import BaseOptions
from envmeter.options.validation import base_type, flag, syntax_of


def repeat_command(study: str, options: BaseOptions) -> str:
    """Build the command, with every saved option that is not at its default."""
    declared, positional, flags = options.declared(), {}, list[str]()
    for name, value in options.settings().items():
        each = declared[name]
        if each.source or (each.default is not MISSING and value == encode(each.default)):
            continue
        if each.position is None:
            flags += _words(flag(name), value, each.hint)
        else:
            positional[each.position] = value if isinstance(value, list) else [value]
    arguments = [word for position in sorted(positional) for word in positional[position]]
    if any(syntax_of(each.hint).is_command for each in declared.values()):
        return shlex.join(["envmeter", study, *flags, "--", *arguments])
    return shlex.join(["envmeter", study, *arguments, *flags])


def _words(name: str, value: Json, hint: Any) -> list[str]:
    kind = base_type(hint)
    if kind is bool:
        return [name]
    if kind is dict:
        return [word for key, x in value.items() for word in (name, f"{key}={json.dumps(x)}")]
    if syntax_of(hint).repeatable:
        return [f"{name}={each}" for each in value]
    values = value if kind is tuple else [value]
    text = ",".join(each if isinstance(each, str) else json.dumps(each) for each in values)
    return [f"{name}={text}"] if text.startswith("-") else [name, text]
