"""Converts dataclasses to strict JSON and back, checked against their type hints.

The same code serves the worker's channel and the record, so nothing that is read is ever run.
"""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from functools import cache
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

Json: TypeAlias = Any
T = TypeVar("T")

OMIT_DEFAULT = {"omit_default": True}
"""The metadata of a field that is not written while it has its default, to keep records small."""

GIVEN, PRINTED = "given", "printed"
Given = Annotated[T, GIVEN]
"""Marks a field that holds values which the user gave. `secrets.py` looks for secrets in it."""
Printed = Annotated[T, PRINTED]
"""Marks a field that holds what the user's code raised or printed, which may quote any secret."""


class DecodeError(ValueError):
    """A JSON value does not have the shape that its type asks for."""


def encode(value: object) -> Json:
    """Return plain JSON data, with null for NaN and infinity."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [item if type(item) in (int, bool, str) else encode(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): encode(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {name: encode(item) for name, item in written_fields(value)}
    if getattr(value, "shape", None) == ():  # A NumPy scalar, from an environment or an adapter.
        return encode(value.item())  # type: ignore[attr-defined]
    raise TypeError(f"a {type(value).__name__} is not JSON")


def written_fields(instance: Any) -> Iterator[tuple[str, object]]:
    """Yield the name and the value of each field of a dataclass that its JSON holds."""
    for field in dataclasses.fields(instance):
        value = getattr(instance, field.name)
        if field.metadata != OMIT_DEFAULT or value != field.default:
            yield field.name, value


def decode(kind: type[T], value: Json) -> T:
    """Build a `kind` from JSON data. Unknown keys are ignored, so a format can gain fields."""
    result: T = decode_hint(kind, value, kind.__name__)
    return result


@cache
def hints(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner)


@cache
def _parts(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(hint), get_args(hint)


def decode_hint(hint: Any, value: Json, where: str) -> Any:
    """Build a value of the type `hint` from JSON data. `where` names it in errors."""
    hint = getattr(hint, "__supertype__", hint)  # A NewType is stored as its base.
    if hint is Any or type(value) is hint:
        return value
    origin, arguments = _parts(hint)
    if origin in (Union, UnionType):  # Only `X | None` and unions of plain types are in use.
        if value is None or type(value) in arguments:
            return value
        return decode_hint(arguments[0], value, where)
    if origin is Literal and value in arguments:
        return value
    if origin in (tuple, list) and isinstance(value, list):
        return origin(decode_hint(arguments[0], item, where) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: decode_hint(arguments[1], item, key) for key, item in value.items()}
    if hint is float and type(value) is int and abs(value) < 1e300:
        return float(value)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint) and isinstance(value, dict):
        known = hints(hint).items()
        fields = {
            name: decode_hint(field_hint, value[name], name)
            for name, field_hint in known
            if name in value
        }
        try:
            return hint(**fields)
        except TypeError:
            raise DecodeError(f"{where} lacks a field") from None
    raise DecodeError(f"{where} cannot be {value!r:.40}")
