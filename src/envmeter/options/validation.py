"""Checks one option's value against its type. Pydantic does that for numbers and switches."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from envmeter.errors import UsageError, suggest

Parser = Callable[[str, Any], Any]
"""Takes an option's name and what the user gave, and returns the clean value or raises."""

LONGEST_LIST = 256

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_EXPECTED = {
    int: "takes integers",
    float: "takes a number, without quotes",
    bool: "is true or false",
}


@dataclass(frozen=True)
class Syntax:
    """How users write a value. It goes into the `Annotated` type of an option."""

    metavar: str
    parse: Parser | None = None
    """Replaces the validation that the type implies."""
    repeatable: bool = False
    is_path: bool = False
    is_command: bool = False
    """Whether the value is another program's command line, which comes last and is not parsed."""
    is_code: bool = False
    """Whether the value names code, so that Python callers may also pass a class or a function."""
    python_type: str | None = None
    """The annotation for Python callers, if they may give other forms than the type implies."""


def base_type(hint: Any) -> Any:
    """Return the type without `| None` and annotations: `int` or `tuple`, for example."""
    hint = _without_none(hint)
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    return get_origin(hint) or hint


def syntax_of(hint: Any) -> Syntax:
    """Return the `Syntax` that a type is annotated with, or the default for that type."""
    default = Syntax({int: "N", tuple: "LIST"}.get(base_type(hint), "NAME"))
    marks = getattr(_without_none(hint), "__metadata__", ())
    return next((mark for mark in reversed(marks) if isinstance(mark, Syntax)), default)


def validate(name: str, value: object, hint: Any) -> Any:
    """Return the clean value of the option `name`, or raise `UsageError`."""
    kind, hint = base_type(hint), _without_none(hint)
    if parse := syntax_of(hint).parse:
        return parse(name, value)
    if kind is tuple:
        plain = get_args(hint)[0] if get_origin(hint) is Annotated else hint
        values = (validate(name, item, get_args(plain)[0]) for item in items(name, value))
        return tuple(dict.fromkeys(values))
    return str(value).strip() if kind is str else _scalar(name, value, hint, kind)


def flag(name: str) -> str:
    return "--" + name.removesuffix("_").replace("_", "-")


def as_iterable(value: object) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def items(
    name: str, value: object, most: int = LONGEST_LIST, *, repeats: bool = False
) -> list[Any]:
    """Turn a comma-separated string, a sequence or one value into a list, by default unique."""
    values: list[Any] = []
    for item in as_iterable(value):
        if isinstance(item, str):
            values += filter(None, map(str.strip, item.split(",")))
        else:
            values.append(item)
        if len(values) > most:
            raise UsageError(f"{flag(name)} takes at most {most:,} values.")
    if not values:
        raise UsageError(f"{flag(name)} needs at least one value.")
    return values if repeats else list({repr(item): item for item in values}.values())


def choice(name: str, value: object, known: Iterable[str]) -> str:
    """Return the known name that equals `value`, ignoring case, or raise `UsageError`."""
    by_folded = {known_name.casefold(): known_name for known_name in known}
    if (match := by_folded.get(str(value).strip().casefold())) is None:
        names = list(by_folded.values())
        problem = f"{flag(name)} cannot be {value!r:.40}.{suggest(str(value), names)}"
        raise UsageError(f"{problem} It takes: {', '.join(names)}.")
    return match


def _without_none(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) in (Union, UnionType) else hint


def _scalar(name: str, value: object, hint: Any, kind: type) -> Any:
    from pydantic import TypeAdapter, ValidationError  # Too slow to import for --help.

    # Text is converted only to integers, which lists with commas hold. True is not a number.
    strict = isinstance(value, bool) or (isinstance(value, str) and kind is not int)
    try:
        return TypeAdapter(hint).validate_python(value, strict=strict)
    except ValidationError as error:
        bounds = error.errors()[0].get("ctx", {}).items()
        broken = (
            f"must be {_BOUNDS[key]} {bound:,.15g}" for key, bound in bounds if key in _BOUNDS
        )
        problem = next(broken, _EXPECTED[kind])
        shown = repr(value) if problem == _EXPECTED[kind] else str(value)
        raise UsageError(f"{flag(name)} {problem}, not {shown:.40}.") from None
