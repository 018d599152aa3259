"""Flattens and hashes whatever environments return, and says when a value cannot be read.

Golden files hold these hashes, so what is hashed for a value that could be read must never change.
"""

import dataclasses
import hashlib
import os
import re
import zlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Integral, Real
from operator import itemgetter
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from envmeter.adapters.base.tensors import to_host

DEEPEST = 40
DEEPEST_FIELD = 8
_KEY = re.compile(r"\['(.*)'\]|\[(\d+)\]", re.S)
_QUOTED_KEY, _DOTTED_KEY = re.compile(r"\['?(.*?)'?\]"), r".\1"
_CODE = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType)
_IS_PYTHON_CLASS, _IS_IMMUTABLE_CLASS = 1 << 9, 1 << 8

Parts = list[tuple[str, Any]]
"""What a value holds, each part with its step of a path, such as `['lidar']` or `.score`."""


class Unreadable(NamedTuple):
    """Stands for a value whose content Python does not show, such as a native handle."""

    kind: str


def digest(value: Any, ignored: Sequence[str] = ()) -> str:
    """Hash every bit of a value. A single number counts by its value, so 1 and 1.0 hash alike.

    `ignored` names fields to leave out, if the value is an observation.
    """
    hasher = Hasher()
    for name, leaf in fields("", value):
        if not (ignored and is_among(f"observation{name}", ignored)):
            hasher.add(name, leaf)
    return hasher.hexdigest()


class Hasher:
    """Hashes the fields that `fields` yields."""

    def __init__(self) -> None:
        self._hash = hashlib.blake2b(digest_size=8)

    def add(self, name: str, leaf: Any) -> None:
        self._hash.update(name.encode(errors="replace"))
        if isinstance(leaf, bytes):
            self._hash.update(leaf)
        elif isinstance(leaf, Unreadable):
            self._hash.update(leaf.kind.encode())
        elif getattr(leaf, "ndim", 0):
            self._hash.update(f"{leaf.dtype.str}{leaf.shape}".encode())
            self._hash.update(leaf.data if leaf.flags.c_contiguous else leaf.tobytes())
        else:
            self._hash.update((float(leaf) + 0.0).hex().encode())

    def hexdigest(self) -> str:
        return self._hash.hexdigest()


def fields(
    name: str, value: Any, *, plain_only: bool = False, _depth: int = 0
) -> Iterator[tuple[str, Any]]:
    """Split a value into named fields, such as `observation.lidar`, for comparing and hashing.

    A field is a number, a numeric array, bytes, or `Unreadable`. A list of numbers is an array, as
    it would be in a port. Any other list or set is one field, since its items come and go.
    With `plain_only`, only containers, arrays and attributes count as readable.
    """
    if type(value) in (float, bool):  # Most fields are, and the tests below take their time.
        yield name, value
        return
    value = to_host(value)
    if getattr(value, "shape", None) == () and _is_plain_array(value) and value.dtype.kind in "iu":
        value = value.item()
    if value is None:
        return
    if isinstance(value, str | bytes):
        yield name, value.encode(errors="replace") if isinstance(value, str) else value
    elif isinstance(value, Integral) and abs(int(value)) > 2**53 and not plain_only:
        yield name, hex(int(value)).encode()  # A float would lose its last bits.
    elif isinstance(value, Real):
        yield name, value
    elif (array := _numeric_array(value, plain_only)) is not None:
        yield name, array
        for label, labels in [] if plain_only else _labels(value):
            yield from fields(name + label, labels)
    elif _is_collection(value) or _depth == DEEPEST_FIELD:
        inside = (leaf for _, leaf in leaves(value, plain_only=plain_only))
        closed = next((leaf for leaf in inside if isinstance(leaf, Unreadable)), None)
        yield name, closed or digest_of_leaves(value, plain_only=plain_only).encode()
    elif (parts := _parts(value, plain_only)) is None:
        yield name, Unreadable(type(value).__name__)
    else:
        if not plain_only:
            yield from _implicit_fields(name, value, parts, is_root=_depth == 0)
        for step, part in parts:
            yield from fields(
                name + _field_step(step), part, plain_only=plain_only, _depth=_depth + 1
            )


def leaves(value: Any, path: str = "", *, plain_only: bool = False) -> Iterator[tuple[str, Any]]:
    """Yield every array, number, text and `Unreadable` inside a value, each with its path."""
    return _Walk(plain_only=plain_only, with_holders=False).leaves(value, path)


class _Walk:
    """Visits all that a value holds. An object that is part of a cycle is visited only once."""

    def __init__(self, *, plain_only: bool, with_holders: bool) -> None:
        """`with_holders` also yields the kind of each container and object, even an empty one."""
        self._plain_only, self._with_holders = plain_only, with_holders
        self._visited: dict[int, tuple[str, Any]] = {}
        self._references = 0

    def leaves(self, value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
        value = to_host(value)
        if value is None or isinstance(value, str | bytes | int | float):
            yield path, value
        elif _is_plain_array(value):
            yield path, value.__array__()
            if self._with_holders and hasattr(value, "mask"):
                yield from self.leaves(_labels(value), path, depth + 1)
        elif id(value) in self._visited:
            self._references += 1
            yield path, f"the object at {self._visited[id(value)][0]!r}"
        elif depth == DEEPEST or (parts := _parts(value, self._plain_only)) is None:
            yield path, Unreadable(type(value).__name__)
        else:
            self._visited[id(value)], references = (path, value), self._references
            if self._with_holders:
                yield path, _class_of(value)
            for step, part in parts:
                yield from self.leaves(part, path + step, depth + 1)
            if self._references == references:  # Two equal objects must hash as one used twice.
                del self._visited[id(value)]


def is_among(path: str, names: Sequence[str]) -> bool:
    """Return whether a field, or what holds it, has one of these names, such as `stats.time`."""
    if not names:
        return False
    dotted = f".{_QUOTED_KEY.sub(_DOTTED_KEY, path)}."
    return any(f".{_QUOTED_KEY.sub(_DOTTED_KEY, name)}." in dotted for name in names)


def unreadable(name: str, value: Any) -> list[str]:
    """Describe each part of a value that cannot be read, as in `observation.view (a Surface)`."""
    return [described(*field) for field in fields(name, value) if isinstance(field[1], Unreadable)]


def described(name: str, leaf: Unreadable) -> str:
    return f"{name} (a {leaf.kind})"


def digest_of_leaves(value: Any, *, plain_only: bool = True) -> str:
    """Return the text that stands for a collection which is one field, whatever its items are.

    With `plain_only`, the shapes and types of the arrays and objects in it are left out.
    """
    text = hashlib.blake2b(digest_size=8)
    for path, leaf in _Walk(plain_only=False, with_holders=not plain_only).leaves(value, ""):
        plain = leaf.item() if getattr(leaf, "shape", None) == () else leaf
        text.update(path.encode(errors="replace"))
        if hasattr(plain, "shape") and not plain_only:
            text.update(f"{plain.dtype.str}{plain.shape}".encode())
        text.update(plain.tobytes() if hasattr(plain, "tobytes") else ascii(plain).encode())
    return text.hexdigest()


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | Set | deque) or hasattr(value, "__array__")


def _is_plain_array(value: Any) -> bool:
    """Return whether it is an array that holds its values itself. Pandas' texts are objects."""
    is_array = getattr(value, "dtype", "O") != "O" and hasattr(value, "__array__")
    return is_array and not value.__array__().dtype.hasobject


def _field_step(step: str) -> str:
    """Write a step such as `['lidar']` as `.lidar`, so that a dict and an object compare alike."""
    key = _KEY.fullmatch(step)
    return f".{key[1] or key[2]}" if key else step


def _implicit_fields(
    name: str, value: Any, parts: Parts, *, is_root: bool
) -> Iterator[tuple[str, int]]:
    """Yield, as numbers, what no part shows: an object's class, and the keys without a value.

    A reply's own class and unset fields are left out, since they do not survive a server.
    """
    if is_root and not isinstance(value, Mapping):
        return
    if kind := _class_of(value):
        yield f"{name}.(class)", zlib.crc32(kind.encode())
    empty = (step for step, part in parts if part is None or (type(part) is dict and not part))
    if keys := sorted(map(_field_step, empty)):
        yield f"{name}.(empty keys)", zlib.crc32(ascii(keys).encode())


def _class_of(value: Any) -> str:
    """Name an object's class. Containers have none, nor do Pydantic's models, which JSON holds."""
    is_container = isinstance(value, Mapping | list | tuple) or hasattr(value, "model_validate")
    return "" if is_container else type(value).__name__


def _numeric_array(value: Any, plain_only: bool) -> Any:
    """Return the value as an array of numbers, or None if it is not one."""
    is_image = hasattr(value, "__array_interface__") and getattr(value, "palette", None) is None
    is_numbers = isinstance(value, tuple) and all(map(_is_number, value))
    is_array = isinstance(value, list) or hasattr(value, "__array__")
    if is_array or is_numbers or (is_image and not plain_only):
        with suppress(ValueError, TypeError, ImportError):  # Rows of unequal length, or no NumPy.
            import numpy as np

            array = np.asarray(value)
            is_rounded = array.dtype.kind == "f" and array.size and type(value) in (list, tuple)
            if is_rounded and not plain_only and all(type(item) is int for item in value):
                return None  # Whole numbers that are too large for any one integer type.
            if array.dtype.kind in "biuf":
                return array
    return None


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or type(value).__name__ in ("bool", "bool_")


def _labels(value: Any) -> Parts:
    """Return the row and column labels of a table from pandas, or a masked array's mask."""
    if type(value).__name__ == "MaskedArray":
        return [(".mask", value.mask)]
    if not hasattr(value, "iloc"):
        return []
    return [(step, axis.tolist()) for step, axis in zip((".index", ".columns"), value.axes)]  # noqa: B905


def _parts(value: Any, plain_only: bool) -> Parts | None:
    """Open a container or an object. Return None if its content cannot be read."""
    if isinstance(value, Mapping):
        return sorted(((f"[{_key_text(k)}]", part) for k, part in value.items()), key=itemgetter(0))
    if isinstance(value, os.PathLike) and not plain_only:  # Its slots are caches.
        return [("", os.fspath(value))]
    if isinstance(value, list | tuple):
        return _numbered(value)
    if hasattr(value, "iloc") and not plain_only:  # A table from pandas.
        return [*_labels(value), ("", value.to_numpy())]
    if hasattr(value, "__array__") and hasattr(value, "tolist") and hasattr(value, "ndim"):
        return _numbered(value if value.ndim else [value.tolist()])  # An array of objects.
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        return _attributes(value, {name: getattr(value, name) for name in names})
    if isinstance(value, _CODE):
        return [] if plain_only else [("", getattr(value, "__qualname__", value.__name__))]
    if hasattr(value, "__array_interface__") and not plain_only:  # An image, and its palette.
        return _native_parts(value)
    if hasattr(value, "model_validate"):  # Pydantic keeps only its bookkeeping in slots.
        return _attributes(value, vars(value) if plain_only else dict(value))
    slots = _slots(value)
    if not _has_native_state(value) and not (slots and plain_only):
        return _attributes(value, {**getattr(value, "__dict__", {}), **slots})
    if type(value).__name__ == "SimpleNamespace":
        return _attributes(value, vars(value))
    return None if plain_only else _native_parts(value)


def _native_parts(value: Any) -> Parts | None:
    """Open an object that native code holds the content of, in the way that pickle would."""
    if isinstance(value, Set):  # Its order depends on the hash seed.
        return _numbered(sorted(value, key=digest))
    if isinstance(value, bytearray | memoryview):
        return [("", bytes(value))]
    try:
        _, arguments, state, items, entries = (*value.__reduce_ex__(2), None, None, None)[:5]
        contents = {
            "arguments": arguments,
            "items": list(items or ()),
            "entries": dict(entries or ()),
        }
    except Exception:  # Whatever its own `__reduce__` raises.
        return None
    return [(f".{name}", part) for name, part in contents.items() if part] + [(".state", state)]


def _key_text(key: Any) -> str:
    """Write a dict's key so that another process would write an equal key alike."""
    text = repr(key)
    varies = not isinstance(key, str) and (" at 0x" in text or "frozenset(" in text)
    return digest([key]) if varies else text


def _numbered(items: Any) -> Parts:
    return [(f"[{index}]", item) for index, item in enumerate(items)]


def _attributes(value: Any, attributes: Mapping[str, Any]) -> Parts:
    """A reply's `metadata` is its `info`, which often holds times and ids, so it is left out."""
    is_reply = "done" in attributes or "reward" in attributes
    return [
        (f".{name}", part)
        for name, part in attributes.items()
        if not name.startswith("__") and not (is_reply and name == "metadata")
    ]


def _slots(value: Any) -> dict[str, Any]:
    members = (
        name
        for kind in type(value).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if type(member).__name__ == "member_descriptor"
    )
    return {name: getattr(value, name) for name in members if hasattr(value, name)}


def _has_native_state(value: Any) -> bool:
    """Return whether one of its classes is compiled, and keeps state that no attribute shows."""

    def is_native(kind: type) -> bool:
        is_python = kind.__flags__ & (_IS_PYTHON_CLASS | _IS_IMMUTABLE_CLASS) == _IS_PYTHON_CLASS
        return not is_python or isinstance(vars(kind).get("__new__"), BuiltinFunctionType)

    kinds = type(value).__mro__
    return any(is_native(kind) and kind.__basicsize__ > object.__basicsize__ for kind in kinds)
