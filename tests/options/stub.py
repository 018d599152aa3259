"""Writes the public functions' signatures to the stub that type checkers and editors read."""

import inspect
import textwrap
from pathlib import Path

import envmeter
from envmeter.engine import registry

FILE = Path(envmeter.__file__).parent / "api/typed.pyi"
HEADER = '''\
"""The public functions, for type checkers. `make stub` writes this from the options models."""

from collections.abc import Iterable, Sequence
from typing import Any

from envmeter.api.result import Report
from envmeter.api.types import Actions, File, Files, Loadable, Names, Numbers, Pairs
'''


def declaration(function):
    lines = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*," not in lines:
            lines.append("*,")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        lines.append(f"{parameter.name}: {parameter.annotation}{default},".replace("'", '"'))
    parameters = textwrap.indent("\n".join(lines), " " * 4)
    docstring = textwrap.indent(
        f'"""{function.__doc__.partition("Args:")[0].strip()}\n"""', " " * 4
    )
    return f"def {function.__name__}(\n{parameters}\n) -> Report:\n{docstring}\n"


def text():
    functions = (getattr(envmeter, study) for study in registry.STUDIES if study != "report")
    return "\n".join([HEADER, *map(declaration, functions)])


if __name__ == "__main__":
    FILE.write_text(text())
