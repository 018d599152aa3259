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
    """It is another program's command line, which comes last and is taken as it stands."""
    is_code: bool = False
    """It names code, so Python callers may also pass a class or a function."""


def base_type(hint: Any) -> Any:
    """The type without `| None` and annotations: `int` or `tuple`, for example."""
    hint = _required(hint)
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    return get_origin(hint) or hint


def syntax_of(hint: Any) -> Syntax:
    usual = Syntax({int: "N", tuple: "LIST"}.get(base_type(hint), "NAME"))
    marks = getattr(_required(hint), "__metadata__", ())
    return next((each for each in reversed(marks) if isinstance(each, Syntax)), usual)


def validate(name: str, value: object, hint: Any) -> Any:
    kind, hint = base_type(hint), _required(hint)
    if parse := syntax_of(hint).parse:
        return parse(name, value)
    if kind is tuple:
        plain = get_args(hint)[0] if get_origin(hint) is Annotated else hint
        values = (validate(name, each, get_args(plain)[0]) for each in items(name, value))
        return tuple(dict.fromkeys(values))
    return str(value).strip() if kind is str else _scalar(name, value, hint, kind)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_iterable(value: object) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def items(
    name: str, value: object, most: int = LONGEST_LIST, *, repeats: bool = False
) -> list[Any]:
    """Turn a comma-separated string, a sequence or one value into a list, by default unique."""
    found: list[Any] = []
    for each in as_iterable(value):
        found += filter(None, map(str.strip, each.split(","))) if isinstance(each, str) else [each]
        if len(found) > most:
            raise UsageError(f"{flag(name)} takes at most {most:,} values.")
    if not found:
        raise UsageError(f"{flag(name)} needs at least one value.")
    return found if repeats else list({repr(each): each for each in found}.values())


def choice(name: str, value: object, known: Iterable[str]) -> str:
    by_folded = {each.casefold(): each for each in known}
    if (found := by_folded.get(str(value).strip().casefold())) is None:
        names = list(by_folded.values())
        problem = f"{flag(name)} cannot be {value!r:.40}.{suggest(str(value), names)}"
        raise UsageError(f"{problem} It takes: {', '.join(names)}.")
    return found


def _required(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) in (Union, UnionType) else hint


def _scalar(name: str, value: object, hint: Any, kind: type) -> Any:
    from pydantic import TypeAdapter, ValidationError  # Too slow to import for --help.

    # Text is converted only to integers, which lists with commas hold. True is not a number.
    strict = isinstance(value, bool) or (isinstance(value, str) and kind is not int)
    try:
        return TypeAdapter(hint).validate_python(value, strict=strict)
    except ValidationError as error:
        bounds = error.errors()[0].get("ctx", {}).items()
        broken = (f"must be {_BOUNDS[key]} {x:,.15g}" for key, x in bounds if key in _BOUNDS)
        problem = next(broken, _EXPECTED[kind])
        shown = repr(value) if problem == _EXPECTED[kind] else str(value)
        raise UsageError(f"{flag(name)} {problem}, not {shown:.40}.") from None
