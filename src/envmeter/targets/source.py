"""`Source`, a resolved target: it builds environments, and gives the code that does the same."""

import inspect
import re
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from envmeter.errors import Unsupported, UsageError, suggest
from envmeter.model import Json, Work
from envmeter.targets import reset_arguments
from envmeter.targets.signatures import declared_type, signature_of

INDEX_PARAMETER = "worker_index"
SIZE_PARAMETERS = ("num_envs", "n_envs")
_REWARD_PARAMETERS = {"solution_str", "ground_truth", "completions", "reply", "answer", "target"}
_TABLE_NAME = re.compile(r"(^|_)(df|data_?frame)($|_)")
_MODULES_OF_PLAIN_TYPES = ("builtins", "collections.abc", "numbers")
_USE_A_FACTORY = (
    "write a factory: a function without arguments that builds the environment. Name that as the "
    "target, as in my_env.py:make_env."
)

EXIT_STACK = ExitStack()
"""Contexts that a worker exits last, after all results: exiting one may end the process."""


@dataclass(frozen=True)
class Instance:
    """Which environment to build. Concurrent instances never have the same `index`."""

    index: int = 0
    seed: int = 0
    envs: int = 1


class Source(ABC):
    """Builds a target's environments. The constructor imports what they need, and builds none."""

    adapter: str | None = None
    """The adapter that fits what `make` returns. None means: detect it."""
    backends: tuple[str, ...] | None = None
    """The only backends that make sense, for a library that brings its own."""
    resizable = False
    """Whether `make` returns a vector of `instance.envs` environments."""
    exclusive = False
    """Whether only one case may run at a time."""
    takes_index = False
    is_async = False
    """Whether `make` has to run on the event loop."""
    usual_envs: int | None = None
    """The size that the target's own configuration asks for."""
    parameters: Sequence[str] = ()
    """The keywords that the environment's constructor takes."""
    registered_id: str | None = None
    """The id of a standard task, under which another library may have it too."""
    setup = ""
    """The statements that `code` needs before it."""
    module: str | None = None
    """The module that defines the environment."""

    def __init__(self, name: str, args: dict[str, Json]) -> None:
        self.name = name
        self.args = dict(args)
        self.reset_args: dict[str, Json] = {}
        """Those of the user's arguments that go to every `reset`."""
        self.heartbeat: Callable[[], None] = lambda: None
        """For a `make` that does many pieces of work, and would otherwise seem stuck."""
        self.pending: dict[str, Callable[[], None]] = {}
        """Phase -> the set-up step that a simulator needs between its imports and `make`."""

    @abstractmethod
    def make(self, instance: Instance) -> Any: ...

    @abstractmethod
    def code(self, envs: int, index: str = "0") -> str:
        """An expression that does what `make` does; `index` is the expression for the index."""

    def program(self, envs: int) -> str | None:
        """Lines that build a vector, for a target that takes more than an expression."""
        return None

    def expect_tasks(self, tasks: Sequence[Json]) -> None:  # noqa: B027
        """Learn which tasks will be played, for a constructor that has to load one."""

    def native(self) -> "Source":
        """The source of the environment's own vector form."""
        raise Unsupported("the environment has no vector form of its own")

    def identify(self, work: Work) -> Work:
        """Add what the target's name says about the work, for a library with its own tasks."""
        if self.adapter is None or "://" in self.name:
            return work
        match = re.fullmatch(r"(.*)-v(\d+)", self.name)
        task, version = (match[1], int(match[2])) if match else (self.name, None)
        return replace(work, task=task, version=version)

    def ready(self) -> None:
        """Run the pending set-up steps, in order, before the first environment is made."""
        while self.pending:
            self.pending.pop(next(iter(self.pending)))()


class Factory(Source):
    """A class or a function."""

    def __init__(self, factory: Callable[..., Any], args: dict[str, Json], setup: str) -> None:
        super().__init__(getattr(factory, "__qualname__", "make_env"), args)
        self._factory = factory
        self.setup = setup
        self.module = getattr(factory, "__module__", None)
        self.parameters = parameters(factory)
        self.is_async = any(
            map(inspect.iscoroutinefunction, (factory, getattr(factory, "step", 0)))
        )
        offered = [name for name in self.parameters if name not in args]
        self.takes_index = INDEX_PARAMETER in offered
        self._size_parameter = next((name for name in SIZE_PARAMETERS if name in offered), None)
        self.resizable = self._size_parameter is not None
        self.reset_args = {name: self.args.pop(name) for name in self._left_for_reset()}

    def make(self, instance: Instance) -> Any:
        arguments = self._arguments(instance.index, instance.envs)
        if isinstance(self._factory, type):  # A class shows a wrong name before it is built.
            self._check_reset_arguments(self._factory, arguments)
        try:
            env = self._factory(**arguments)
        except TypeError:
            check_arguments(self._factory, arguments | self.reset_args, self.name)
            raise
        self._check_reset_arguments(env, arguments)
        return reset_arguments.bind(env, self.reset_args)

    def code(self, envs: int, index: str = "0") -> str:
        arguments = self._arguments(Verbatim(index), envs)
        return call_code(self.name.rpartition("<locals>.")[2], **arguments)

    def _left_for_reset(self) -> list[str]:
        """Name the arguments that the factory does not take, or that `reset` cannot do without."""
        unnamed = [name for name in self.args if name not in self.parameters]
        required = reset_arguments.required_by(self._factory)
        return [name for name in unnamed if name in required or not _takes(self._factory, name)]

    def _check_reset_arguments(self, env: Any, arguments: dict[str, Any]) -> None:
        """Refuse an argument that `reset` does not take either, or that looks misspelt."""
        for name, value in self.reset_args.items():
            is_misspelt = suggest(name, self.parameters) and name not in parameters(
                getattr(env, "reset", object)
            )
            if is_misspelt or not reset_arguments.takes(env, name):
                check_arguments(self._factory, arguments | {name: value}, self.name)

    def _arguments(self, index: object, envs: int) -> dict[str, Any]:
        arguments = dict(self.args)
        if self.takes_index:
            arguments[INDEX_PARAMETER] = index
        if self._size_parameter:
            arguments[self._size_parameter] = envs
        return arguments


class Verbatim(str):
    """A piece of code that `call_code` must not quote."""

    __repr__ = str.__str__


def call_code(function: str, /, *positional: object, **keywords: object) -> str:
    parts = [repr(value) for value in positional]
    parts += [f"{name}={value!r}" for name, value in keywords.items() if name.isidentifier()]
    if others := {name: value for name, value in keywords.items() if not name.isidentifier()}:
        parts.append(f"**{others}")
    return f"{function}({', '.join(parts)})"


def check_arguments(factory: Callable[..., Any], arguments: dict[str, Any], name: str) -> None:
    """Refuse `--env-arg`s that the factory does not take, and ask for those that it needs."""
    try:
        signature_of(factory).bind(**arguments)
    except TypeError as error:
        known = parameters(factory)
        unknown = next((name for name in arguments if name not in known), "")
        problem = f"{name} cannot be called: {error}.{suggest(unknown, known)}"
        raise UsageError(f"{problem} {_how_to_call(factory, arguments)}") from None
    except ValueError:
        return  # Native code has no signature to check against.


def _how_to_call(factory: Callable[..., Any], arguments: dict[str, Any]) -> str:
    """Advise how to give a factory its arguments. `--env-arg` can carry only what JSON can."""
    known = parameters(factory)
    if _REWARD_PARAMETERS.intersection(known):
        return "If it is a reward function, give its tasks with --dataset FILE."
    declared = signature_of(factory).parameters
    missing = [
        declared[name]
        for name in known
        if name not in arguments and declared[name].default is inspect.Parameter.empty
    ]
    if objects := [parameter.name for parameter in missing if _takes_an_object(factory, parameter)]:
        return f"JSON cannot hold {', '.join(objects)}, so {_USE_A_FACTORY}"
    advice = f"--env-arg can set: {', '.join(known) or 'nothing'}."
    if missing:
        advice += f" For a value that JSON cannot hold, {_USE_A_FACTORY}"
    return advice


def _takes_an_object(factory: Callable[..., Any], parameter: inspect.Parameter) -> bool:
    """Return whether a parameter's class, or else its name, rules out a JSON value."""
    kind = declared_type(factory.__init__ if isinstance(factory, type) else factory, parameter)  # type: ignore[misc]
    if not isinstance(kind, type) or typing.get_origin(kind) or kind is Any:
        return bool(_TABLE_NAME.search(parameter.name))
    return kind.__module__ not in _MODULES_OF_PLAIN_TYPES


def _takes(factory: Callable[..., Any], keyword: str) -> bool:
    try:
        signature_of(factory).bind_partial(**{keyword: None})
    except TypeError:
        return False
    except ValueError:  # Native code has no signature.
        pass
    return True


def parameters(factory: Callable[..., Any]) -> list[str]:
    try:
        declared = signature_of(factory).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in declared if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
