"""Finds the text in an action, which may be a string, or a field of a dict or a typed object."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

_Path = tuple[str, ...]
_LAST_MESSAGE = "last message"
_LIKELY = ("answer", "solution", "guess", "code", "response", "reply", "text", "message", "content")
_UNLIKELY = ("reason", "thought", "think", "explanation")
_NOT_TEXT = ("type", "kind", "action_type", "tool", "tool_name", "name", "role", "id", "metadata")


def text_of(action: Any, field: str | None = None) -> str | None:
    """Return the text in a field of an action, by default the likeliest. None if it has no text."""
    return _main_text(action, field)[1]


def with_text(action: Any, text: str, field: str | None = None) -> Any:
    """Return the action with this text in place of its own. A validator may raise ValueError."""
    return _replaced(action, _main_text(action, field)[0], text)


def text_fields(action: Any) -> list[str]:
    """Name the fields that hold text, the one that is taken for the answer first."""
    return [".".join(path) for path, _ in sorted(_texts(action, ()), key=_rank)]


def _main_text(action: Any, field: str | None) -> tuple[_Path, str | None]:
    if field and type(action) is not str:
        path = tuple(field.split("."))
        return path, dict(_texts(action, ())).get(path, "")
    return min(_texts(action, ()), key=_rank, default=((), None))


def _rank(candidate: tuple[_Path, str]) -> tuple[bool, int, int]:
    """Return a sort key for a text field. The field most likely to be the answer sorts first."""
    name = "".join(candidate[0][-1:]).lower()
    place = next((at for at, word in enumerate(_LIKELY) if word in name), len(_LIKELY))
    return any(word in name for word in _UNLIKELY), place, -len(candidate[1])


def _texts(value: Any, path: _Path) -> Iterator[tuple[_Path, str]]:
    if type(value) is str:
        yield path, value
    if len(path) >= 4:
        return
    for name, part in _fields(value).items():
        if name not in _NOT_TEXT:
            yield from _texts(part, (*path, name))


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping) or hasattr(value, "model_validate"):
        return dict(value)
    if isinstance(value, list) and value and isinstance(value[-1], Mapping):
        return {_LAST_MESSAGE: value[-1]}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {}


def _replaced(value: Any, path: _Path, text: str) -> Any:
    if not path:
        return text
    change = {path[0]: _replaced(_fields(value).get(path[0]), path[1:], text)}
    if isinstance(value, list):
        return [*value[:-1], change[_LAST_MESSAGE]]
    if isinstance(value, Mapping):
        return {**value, **change}
    if hasattr(value, "model_validate"):
        return value.model_validate({**dict(value), **change})
    return dataclasses.replace(value, **change)
