"""Drives any object with `reset` and `step` by the user's episode script, and counts its steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, cycle
from typing import Any, NamedTuple

from envmeter.adapters.base import Adapter, Counts
from envmeter.adapters.base.replies import counted, error_in
from envmeter.errors import EpisodeError, Unsupported, UsageError
from envmeter.worker.step_loop import Clock
from envmeter.worker.user_code import EpisodeScript, bind, view_of


class Log(NamedTuple):
    steps: list[float]
    resets: list[float]
    episodes: list[float]


class Script(Adapter):
    """One call is one whole episode; a step is one call of the environment's `step`."""

    def __init__(self, inner: Adapter, script: EpisodeScript) -> None:
        super().__init__(inner.env)
        self._inner, self.unseen = inner, inner.unseen
        env, self._play = bind(script, inner)
        self.steps, self._errors = 0, list[str]()
        self._step, self._reset = env.step, env.reset
        self._indices: Iterator[int] = count()
        self._view = view_of(env, step=self._counted_step, reset=self._forwarded_reset)

    def assign(self, first: int, stride: int, total: int | None) -> None:
        """Play the indices `first`, `first + stride` and so on, all below `total` if it is set."""
        if total is None:
            self._indices = count(first, stride)
        else:
            self._indices = cycle(range(first % total, total, stride))

    def reset(self, seed: int | None = None) -> None:
        """Nothing to do: the script resets the environment itself."""

    def advance(self, calls: int) -> Counts:
        before, self._errors = self.steps, []
        for _ in range(calls):
            index = next(self._indices)
            try:
                self._play(self._view, index)
            except (Unsupported, UsageError):
                raise
            except Exception as error:
                raise EpisodeError(index) from error
        self._inner.synchronise()
        return counted(self.steps - before + len(self._errors), calls, (), self._errors)

    def close(self) -> None:
        self._inner.close()

    @contextmanager
    def timed(self, clock: Clock) -> Iterator[Log]:
        """Log how long each step, reset and episode takes inside the block."""
        log, plain = Log([], [], []), (self._step, self._reset, self._play)
        logged = [_logged(call, times, clock) for call, times in zip(plain, log, strict=True)]
        self._step, self._reset, self._play = logged
        try:
            yield log
        finally:
            self._step, self._reset, self._play = plain

    def _counted_step(self, *args: Any, **kwargs: Any) -> Any:
        result = self._step(*args, **kwargs)
        if type(result) is not tuple and (error := error_in(result)):
            self._errors.append(error)
        else:
            self.steps += 1
        return result

    def _forwarded_reset(self, *args: Any, **kwargs: Any) -> Any:
        return self._reset(*args, **kwargs)


def _logged(call: Callable[..., Any], times: list[float], clock: Clock) -> Callable[..., Any]:
    def logged(*args: Any, **kwargs: Any) -> Any:
        start = clock()
        result = call(*args, **kwargs)
        times.append(clock() - start)
        return result

    return logged
