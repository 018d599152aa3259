"""The base of a study's options model, which gives its flags, help, defaults and suite keys."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar, get_type_hints

from envmeter.errors import UsageError
from envmeter.model import Json, decode, encode
from envmeter.options.callables import written
from envmeter.options.types import Paths
from envmeter.options.validation import Parser, flag, syntax_of, validate


@dataclass(frozen=True)
class Option:
    """What `option` declares about one field of a model."""

    help: str
    """For an optional positional argument, its name in the usage line."""
    default: Any
    aliases: Sequence[str] = ()
    position: int | None = None
    """Its place among the positional arguments, if it is one."""
    saved: bool = True
    """False if it only says where results go. Records and suites then leave it out."""
    free_on_resume: bool = False
    mode: str | None = None
    """The only mode of the study that has it."""
    source: str | None = None
    """The option whose file it is read from. Users never give it, and a record needs no file."""
    hint: Any = None


def option(help: str = "", default: Any = None, **details: Any) -> Any:
    """Declare a field of an options model. `details` are those of `Option`."""
    metadata = {"option": Option(help, default, **details)}
    if default is MISSING:
        return field(metadata=metadata)
    return field(default_factory=partial(copy.copy, default), metadata=metadata)


class Destination(NamedTuple):
    """Where the files for another tool go, and in which of that tool's formats."""

    folder: Path
    format: str | None = None


Model = TypeVar("Model", bound="BaseOptions")


@dataclass(frozen=True, kw_only=True)
class BaseOptions:
    """A subclass's docstring is its command's help."""

    modes: ClassVar[dict[str, str]] = {}
    """For a study with subcommands: the help of each. The field `mode` holds the one chosen."""

    output: Paths = option(
        "Also write FILE: .jsonl (the record), .json, .csv, .md or .html. Repeatable.",
        (),
        aliases=["-o"],
        saved=False,
    )

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        hints = get_type_hints(cls, include_extras=True)
        return {f.name: replace(f.metadata["option"], hint=hints[f.name]) for f in fields(cls)}

    @classmethod
    def parse(cls: type[Model], given: Mapping[str, Any], address: Parser = written) -> Model:
        """Check a user's values, among which None means the default. `address` names any code."""
        values = {}
        for name, each in cls.declared().items():
            value = given.get(each.source or name)
            if value is not None or each.default is MISSING:
                value = validate(each.source or name, value, each.hint)
                values[name] = address(name, value) if syntax_of(each.hint).is_code else value
        for name, value in values.items():
            each = cls.declared()[name]
            if each.mode and each.mode != values["mode"] and value != each.default:
                mode = values["mode"]
                raise UsageError(f"{flag(name)} is an option of {each.mode}, not of {mode}.")
        (options := cls(**values)).check()
        return options

    @classmethod
    def from_settings(cls: type[Model], settings: Mapping[str, Json]) -> Model:
        """Read what `settings` stored. Nothing is checked, since its files may be gone."""
        saved = (name for name, each in cls.declared().items() if each.saved and name in settings)
        return decode(cls, {name: settings[name] for name in saved})

    def settings(self) -> dict[str, Json]:
        saved = (name for name, each in self.declared().items() if each.saved)
        return {name: encode(getattr(self, name)) for name in saved}

    def check(self) -> None:
        """Raise `UsageError` for values that are valid alone, but not together."""

    def at_most_one(self, *names: str) -> None:
        if len(given := [flag(name) for name in names if getattr(self, name) is not None]) > 1:
            raise UsageError(f"{' and '.join(given)} cannot be given together: choose one.")

    @property
    def destination(self) -> Destination | None:
        """Where the study's export goes, if one was asked for."""
        return None
