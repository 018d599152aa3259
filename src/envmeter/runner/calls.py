"""Remote calls to a probe's methods, in a local worker or on a cluster."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeVar

from envmeter.errors import UsageError
from envmeter.model import Failure, Json, decode_hint, encode
from envmeter.model.codec import DecodeError, hints

P = ParamSpec("P")
R = TypeVar("R")


class WorkerFailed(Exception):
    """A call gave no result. Studies turn this into a trial's status."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure

    def unless_usage(self) -> Failure:
        """Return the failure, or raise `UsageError` if the user's input was at fault."""
        if self.failure.cause == "usage":
            raise UsageError(self.failure.message) from None
        return self.failure


class OutOfTime(Exception):
    """The study's time limit has passed. No worker is at fault."""


class WorkerHandle(ABC):
    """The runner's end of a worker, which answers one call at a time."""

    timeout: float
    nodes: tuple[str, ...] = ()
    """The cluster node that it runs on; empty if it runs on this machine."""

    def call(self, method: Callable[Concatenate[Any, P], R], *args: P.args, **kw: P.kwargs) -> R:
        """Run a probe's method in the worker, or a function whose first parameter is `probe`.

        Raises `WorkerFailed`.
        """
        return self.send(method, *args, **kw)()

    def send(
        self, method: Callable[Concatenate[Any, P], R], *args: P.args, **kw: P.kwargs
    ) -> Callable[[], R]:
        """Start a call, and return the function that waits for its result."""
        owner, _, name = method.__qualname__.rpartition(".")
        arguments = dict(zip(_parameter_names(method), args, strict=False)) | kw
        request = {"method": name, "arguments": encode(arguments)}
        if owner:
            self.post(request | {"probe": [method.__module__, owner]})
        else:
            kind = hints(method)["probe"]
            self.post(
                request | {"probe": [kind.__module__, kind.__name__], "module": method.__module__}
            )

        def result() -> R:
            try:
                value: R = decode_hint(hints(method)["return"], self.receive(), name)
            except DecodeError as error:
                raise WorkerFailed(Failure("raised", f"{name} answered wrongly: {error}")) from None
            return value

        return result

    @abstractmethod
    def post(self, request: Json) -> None: ...

    @abstractmethod
    def receive(self) -> Json:
        """Wait for the result of the request that was posted."""

    @abstractmethod
    def pause(self) -> None:
        """Suspend the process group, so that no thread or child of a waiting case uses the CPU."""

    @abstractmethod
    def resume(self) -> None: ...


@cache
def _parameter_names(method: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(method).parameters)[1:]
