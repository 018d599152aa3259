"""The base of a study's options model, which gives its flags, help, defaults and suite keys."""

import copy
import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self, dataclass_transform, get_type_hints

from envmeter.errors import UsageError
from envmeter.model import Json, decode, encode
from envmeter.options.callables import written
from envmeter.options.types import Paths
from envmeter.options.validation import Parser, flag, syntax_of, validate

_OUTPUT = "Also write FILE: .jsonl (the record), .json, .csv, .md or .html. Repeatable."


@dataclass(frozen=True)
class Option:
    """What `option` declares about one field of a model."""

    help: str
    """For an optional positional argument, its name in the usage line."""
    default: Any
    aliases: Sequence[str] = ()
    position: int | None = None
    """Its place among the positional arguments, if it is one."""
    parameter: str | None = None
    """Its name in the public function, if that is not the field's."""
    saved: bool = True
    """False if it only says where results go. Records and suites then leave it out."""
    export: Literal["folder", "format"] | None = None
    free_on_resume: bool = False
    defining: bool = True
    """False if it changes only the precision, the verdict, or which rows there are."""
    mode: str | None = None
    """The only mode of the study that has it."""
    source: str | None = None
    """The option whose file it is read from. Users never give it, and a record needs no file."""
    hint: Any = None


def option(help: str = "", default: Any = None, **details: Any) -> Any:
    """Declare a field of an options model. `details` are those of `Option`."""
    details.setdefault("saved", "export" not in details)
    metadata = {"option": Option(help, default, **details)}
    if default is MISSING:
        return field(metadata=metadata)
    return field(default_factory=partial(copy.copy, default), metadata=metadata)


class Destination(NamedTuple):
    """Where the files for another tool go, and in which of that tool's formats."""

    folder: Path
    format: str | None = None


@dataclass_transform(kw_only_default=True, frozen_default=True)
@dataclass(frozen=True, kw_only=True)
class BaseOptions:
    """Each subclass is a frozen dataclass, and its docstring is its command's help."""

    modes: ClassVar[dict[str, str]] = {}
    """For a study with subcommands: the help of each. The field `mode` holds the one chosen."""

    output: Paths = option(_OUTPUT, (), aliases=["-o"], saved=False)

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        hints = get_type_hints(cls, include_extras=True)
        return {f.name: replace(f.metadata["option"], hint=hints[f.name]) for f in fields(cls)}

    @classmethod
    def offered(cls) -> list[str]:
        """Name the options that users give: the positional, the study's own, and the shared."""
        declared = cls.declared()
        own_first = (name for kind in cls.__mro__ for name in inspect.get_annotations(kind))
        names = [n for n in dict.fromkeys(own_first) if n in declared and not declared[n].source]
        positions = {n: at for n in names if (at := declared[n].position) is not None}
        return sorted(names, key=lambda name: positions.get(name, math.inf))

    @classmethod
    def parse(cls, given: Mapping[str, Any], address: Parser = written) -> Self:
        """Check a user's values, among which None means the default. `address` names any code."""
        values = {}
        for name, declared in cls.declared().items():
            value = given.get(declared.source or name)
            if value is not None or declared.default is MISSING:
                value = validate(declared.source or name, value, declared.hint)
                values[name] = address(name, value) if syntax_of(declared.hint).is_code else value
        for name, value in values.items():
            declared = cls.declared()[name]
            if declared.mode and declared.mode != values["mode"] and value != declared.default:
                mode = values["mode"]
                raise UsageError(f"{flag(name)} is an option of {declared.mode}, not of {mode}.")
        (options := cls(**values)).check()
        return options

    @classmethod
    def from_settings(cls, settings: Mapping[str, Json]) -> Self:
        """Read what `settings` stored. Nothing is checked, since its files may be gone."""
        saved = (name for name, declared in cls.declared().items() if declared.saved)
        return decode(cls, {n: settings[n] for n in saved if settings.get(n) is not None})

    def settings(self) -> dict[str, Json]:
        saved = (name for name, declared in self.declared().items() if declared.saved)
        return {name: encode(getattr(self, name)) for name in saved}

    def check(self) -> None:
        """Raise `UsageError` for values that are valid alone, but not together."""

    def at_most_one(self, *names: str) -> None:
        if len(flags := [flag(name) for name in names if getattr(self, name) is not None]) > 1:
            raise UsageError(f"{' and '.join(flags)} cannot be given together: choose one.")

    @property
    def destination(self) -> Destination | None:
        """Where the study's export goes, if an option with `export` set asks for one."""
        export_values = {
            declared.export: getattr(self, name) for name, declared in self.declared().items()
        }
        folder, format = export_values.get("folder"), export_values.get("format")
        return None if folder is format is None else Destination(Path(folder or "."), format)
