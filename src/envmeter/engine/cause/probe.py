"""The worker side of a trace: steps the environment from a seed, under the line tracer."""

import gc
import linecache
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from envmeter.adapters.base import wrappers
from envmeter.engine.cause.line_tracer import LineTracer, Tally, event_seconds
from envmeter.engine.cause.results import OUTSIDE, Line, Trace
from envmeter.engine.timing.probe import MANY_EPISODES
from envmeter.model.paths import is_in_package
from envmeter.model.secret_patterns import hide_in_source
from envmeter.play.script_driver import ScriptDriver
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.failures import is_internal
from envmeter.worker.profiled_functions import Labeller
from envmeter.worker.step_loop import StepLoop

MOST_LINES = 600
UNNOTICED = 0.003
_FRAMEWORKS = ("gymnasium", "gym", "pettingzoo", "stable_baselines3", "builtins")
_Place = tuple[tuple[str, ...], str, int]
"""A line's stack, file and number."""


class _Pass(NamedTuple):
    tracer: LineTracer
    steps: int
    step_s: float
    event_s: float


class TraceProbe(EnvProbe):
    """Traces the same steps several times, and keeps each line's minimum: noise only adds time."""

    def prepare(self, index: int, seed: int, seconds: float, longest_s: float) -> int:
        """Return the calls that take about `seconds`, and then reach the end of an episode."""
        self.load()
        adapter = self.add_instance(Instance(index, seed, self.case.envs))
        self._is_own, self._seed = _own_code(adapter.env, self.sources()), seed
        adapter = self.actor.driver(adapter)
        self.channel.enter("warm_up")
        self._loop = loop = StepLoop(adapter, self.channel.heartbeat)
        self._begin(seed)
        loop.warm_up()
        # Freeze the old heap, or its garbage collections would be blamed on the line that triggered
        # them.
        gc.freeze()
        self._passes: list[_Pass] = []
        self.channel.enter("step")
        self._begin(seed if adapter.reseeds else None)
        calls = loop.run(loop.clock() + seconds).calls
        if loop.episodes_per_env < MANY_EPISODES and not loop.at_episode_end:
            calls += loop.run(loop.clock() + longest_s, to_episode_end=True).calls
        return calls

    def play(self, calls: int, longest_s: float) -> None:
        """Play that many calls under the tracer, and again without it if it slowed them."""
        loop, seed = self._loop, self._seed if self._loop.adapter.reseeds else None
        self._begin(seed)
        with LineTracer(self._is_own) as tracer:
            traced = loop.run(loop.clock() + longest_s, most_calls=calls)
        steps, event_s = max(traced.steps, 1), event_seconds()
        step_s, nodes = traced.seconds / steps, (node for _, node in tracer.root.walk())
        events = sum(tally.events for node in nodes for tally in node.lines.values())
        if events * event_s > UNNOTICED * traced.seconds:
            self._begin(seed)
            plain = loop.run(math.inf, most_calls=traced.calls)
            step_s = plain.seconds / max(plain.steps, 1)
        self._passes.append(_Pass(tracer, steps, step_s, event_s))

    def trace(self) -> Trace:
        per_pass = [_lines(played) for played in self._passes]
        lines = []
        for key in dict.fromkeys(key for tallies, _ in per_pass for key in tallies):
            tallies = [by_place[key] for by_place, _ in per_pass if key in by_place]
            stack, file, number = key
            figures = min(tallies)
            lines.append(Line(stack, _short_path(file), number, _source(file, number), *figures))
        lines.sort(key=lambda line: -line.traced_s)
        return Trace(
            step_s=min(played.step_s for played in self._passes),
            event_s=min(played.event_s for played in self._passes),
            lines=[line for line in lines[:MOST_LINES] if line.events],
            calls_by_function=per_pass[0][1],
        )

    def _begin(self, seed: int | None) -> None:
        adapter = self._loop.adapter
        if isinstance(adapter, ScriptDriver):
            adapter.assign(0, 1, None)
        else:
            adapter.reset(seed)
            if seed is not None:
                self.actor.attach(adapter, seed)
        self._loop.start_counting(adapter.size)


def _own_code(env: Any, sources: dict[str, str]) -> Callable[[CodeType], bool]:
    """Return a test for whether code belongs to the environment, and so is traced by line.

    That is the user's files, the files of the environment's classes, and its own package.
    """
    kinds = [kind for layer in _all_layers(env) for kind in type(layer).__mro__]
    modules = (sys.modules.get(kind.__module__) for kind in kinds)
    files = {*sources.values(), *(getattr(module, "__file__", None) for module in modules)}
    innermost = type(list(_all_layers(env))[-1]).__module__.partition(".")[0]
    package = None if innermost in _FRAMEWORKS else sys.modules.get(innermost)
    folders = tuple(f"{folder}/" for folder in getattr(package, "__path__", ()))

    def is_own(code: CodeType) -> bool:
        file = code.co_filename
        if (
            code.co_name.startswith("<")
            or is_internal(file)
            or file.endswith(("/typing.py", "/abc.py"))
        ):
            return False  # A comprehension or a lambda counts towards the line that holds it.
        return file in files or file.startswith(folders) or str(Path(file).resolve()) in files

    return is_own


def _all_layers(env: Any) -> Iterator[Any]:
    for layer in wrappers.layers(env):
        yield layer
        for inner in (wrappers.own_attribute(layer, "envs") or ())[:1]:
            yield from _all_layers(inner)


def _lines(played: _Pass) -> tuple[dict[_Place, tuple[float, float]], dict[str, float]]:
    """Return each line's seconds and events, and each function's calls, all for one step."""
    label, calls, steps = Labeller(), Counter[str](), played.steps
    tallies: dict[_Place, Tally] = {((OUTSIDE,), "", 0): played.tracer.outside}
    for path, node in played.tracer.root.walk():
        names = ((code.co_filename, 0, getattr(code, "co_qualname", code.co_name)) for code in path)
        stack = tuple(map(label, names))
        calls[stack[-1]] += node.calls
        tallies |= {
            (stack, path[-1].co_filename, line): tally for line, tally in node.lines.items()
        }
    lines = {
        place: (tally.seconds / steps, tally.events / steps) for place, tally in tallies.items()
    }
    return lines, {name: count / steps for name, count in calls.most_common(MOST_LINES)}


def _source(file: str, number: int) -> str:
    return hide_in_source(linecache.getline(file, number).strip()[:2000])[:120]


def _short_path(file: str) -> str:
    """Return the path from the current folder, or from the folder that it is imported from."""
    roots = [Path.cwd()] if not is_in_package(file) else []
    roots += sorted(map(Path, sys.path), key=lambda root: -len(root.parts))
    path = Path(file)
    return next((str(path.relative_to(r)) for r in roots if file and path.is_relative_to(r)), file)
