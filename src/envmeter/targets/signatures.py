"""Reads the signatures of the user's functions, whose annotations may name what does not exist.

From Python 3.14 on, `inspect.signature` evaluates annotations. So it raises `NameError` for a name
that is imported only under `TYPE_CHECKING`, though the function itself runs well.
"""

import inspect
import sys
import typing
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Do as `inspect.signature`, but leave an annotation that cannot be evaluated as it is."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def declared_type(function: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    """Return the type that one of a function's parameters declares, or None if that is unknown.

    Unlike in `typing.get_type_hints`, the function's other annotations need not be valid.
    """
    if parameter.annotation is parameter.empty:
        return None
    names = getattr(inspect.unwrap(function), "__globals__", {})
    holder = SimpleNamespace(__annotations__={parameter.name: parameter.annotation})
    try:
        return typing.get_type_hints(holder, names)[parameter.name]
    except Exception:  # An annotation is any expression.
        return None
