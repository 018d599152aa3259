"""Gives each public function its parameters and their documentation, from its options model."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import MISSING
from functools import wraps
from inspect import Parameter
from typing import Any, get_args, get_origin

from envmeter.api.result import Report
from envmeter.engine import registry
from envmeter.options import Option, base_type, syntax_of


def takes_its_options(body: Callable[..., Report]) -> Callable[..., Report]:
    """Give a function the parameters of the command of its name.

    The body gets every option as a keyword, under the name that the model has for it.
    """
    model = registry.options_model(body.__name__)
    options = {name: model.declared()[name] for name in model.offered()}
    parameters = {name: _parameter(name, option) for name, option in options.items()}
    signature = inspect.Signature(list(parameters.values()), return_annotation="Report")

    @wraps(body)
    def function(*args: Any, **kwargs: Any) -> Report:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{body.__name__}() {error}") from None
        bound.apply_defaults()
        return body(**{name: bound.arguments[given.name] for name, given in parameters.items()})

    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__doc__ = _with_arguments(inspect.getdoc(body) or "", options)
    return function


def _parameter(name: str, option: Option) -> Parameter:
    """Describe an option as a parameter. None stands for a default that is a list or a dict."""
    kind = Parameter.KEYWORD_ONLY if option.position is None else Parameter.POSITIONAL_OR_KEYWORD
    name, annotation = option.parameter or name, _annotation(option.hint)
    if option.default is MISSING:
        return Parameter(name, kind, annotation=annotation)
    default = None if isinstance(option.default, tuple | dict) else option.default
    if default is None and annotation != "Any":
        annotation += " | None"
    return Parameter(name, kind, default=default, annotation=annotation)


def _annotation(hint: Any) -> str:
    """Name the type in which callers give an option: a built-in one, or one of `api/types.py`."""
    syntax, kind = syntax_of(hint), base_type(hint)
    if syntax.python_type:
        return syntax.python_type
    if syntax.is_code:
        return "Loadable"
    if syntax.is_path:
        return "Files" if kind is tuple else "File"
    if kind is tuple:
        while get_origin(hint) is not tuple:
            hint = get_args(hint)[0]
        return "Numbers" if base_type(get_args(hint)[0]) is int else "Names"
    return "Pairs" if kind is dict else str(kind.__name__)


def _with_arguments(docstring: str, options: dict[str, Option]) -> str:
    """Add the help of each keyword to a docstring, which itself explains the other arguments."""
    lines = (
        textwrap.fill(
            f"{name}: {option.help}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
        for name, option in options.items()
        if option.position is None and option.help
    )
    return "\n".join([docstring, "", "Args:", *lines])
