"""Times an environment under a script or a log, which plays whole episodes by itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, cycle
from typing import Any, NamedTuple

from envmeter.adapters.base import Adapter, Counts
from envmeter.adapters.base.replies import counted, error_in
from envmeter.play.scripts import view_of

Clock = Callable[[], float]


class CallTimes(NamedTuple):
    steps: list[float]
    resets: list[float]
    episodes: list[float]


class ScriptDriver(Adapter):
    """One call is one whole episode; a step is one call of the environment's `step`."""

    def __init__(self, inner: Adapter, env: Any, play: Callable[[Any, int], object]) -> None:
        """`play(env, index)` plays an episode. It returns False if it stopped before the end."""
        super().__init__(inner.env)
        self._inner, self.unseen = inner, inner.unseen
        self._play = play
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
        before, self._errors, cut = self.steps, [], 0
        for _ in range(calls):
            cut += self._play(self._view, next(self._indices)) is False
        self._inner.synchronise()
        counts = counted(self.steps - before + len(self._errors), calls, (), self._errors)
        return counts._replace(cut=cut)

    def close(self) -> None:
        self._inner.close()

    @contextmanager
    def timed(self, clock: Clock) -> Iterator[CallTimes]:
        """Log how long each step, reset and episode takes inside the block."""
        log, plain = CallTimes([], [], []), (self._step, self._reset, self._play)
        logged = [_logged(call, times, clock) for call, times in zip(plain, log, strict=True)]
        self._step, self._reset, self._play = logged
        try:
            yield log
        finally:
            self._step, self._reset, self._play = plain

    def _counted_step(self, *args: Any, **kwargs: Any) -> Any:
        if args and type(args[0]) is dict:
            args = self._inner.typed(args[0]), *args[1:]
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
