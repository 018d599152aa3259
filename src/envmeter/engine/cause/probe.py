"""The worker side of a trace: steps the environment from a seed, under the line tracer."""

import gc
import linecache
import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from envmeter.adapters.base import Adapter, wrappers
from envmeter.engine.cause.line_tracer import LineTracer, event_seconds, own_seconds
from envmeter.engine.cause.results import OUTSIDE, Line, Trace
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.failures import is_internal
from envmeter.worker.profiled_functions import Labeller
from envmeter.worker.script import Script
from envmeter.worker.step_loop import StepLoop, merge

MOST_LINES = 600
_FRAMEWORKS = ("gymnasium", "gym", "pettingzoo", "stable_baselines3", "builtins")


class TraceProbe(EnvProbe):
    def trace(self, seed: int, seconds: float, longest_s: float, calls: int | None) -> Trace:
        """Trace `calls` calls, or else for `seconds` and on to an episode's end."""
        self.load()
        adapter = self.add_instance(Instance(0, seed, self.case.envs))
        env, adapter = adapter.env, Script(adapter, self.script) if self.script else adapter
        self.channel.enter("warm_up")
        self._begin(adapter, seed)
        loop = StepLoop(adapter, self.channel.heartbeat)
        call_s = loop.warm_up().call_s
        self._begin(adapter, seed if adapter.reseeds else None)
        loop.start_counting(adapter.size)
        gc.freeze()  # Or scans of the old heap would be blamed on whatever line set them off.
        self.channel.enter("step")
        event_s, start = event_seconds(), time.perf_counter()
        with LineTracer(_own_code(env, self.sources())) as tracer:
            if calls:
                window = loop.run(start + longest_s, most_calls=calls)
            else:
                window = loop.run(start + seconds)
                if loop.episodes_per_env < 10 and not loop.at_episode_end:
                    window = merge([window, loop.run(start + longest_s, to_episode_end=True)])
        steps, event_s = max(window.steps, 1), (event_s + event_seconds()) / 2
        lines, calls_by_function = _lines(tracer, event_s, steps)
        step_s = call_s * window.calls / steps
        return Trace(window.calls, loop.episodes_per_env >= 1, step_s, lines, calls_by_function)

    def _begin(self, adapter: Adapter, seed: int | None) -> None:
        if isinstance(adapter, Script):
            adapter.assign(0, 1, None)
            return
        adapter.reset(seed)
        if policy := self.policy:
            adapter.choose = lambda observation, info: policy(observation)
        elif seed is not None:
            adapter.choose = adapter.random_actions(seed)


def _own_code(env: Any, sources: dict[str, str]) -> Callable[[CodeType], bool]:
    """Own code is the user's files, those of the environment's classes, and its own package."""
    kinds = [kind for layer in _all_layers(env) for kind in type(layer).__mro__]
    modules = (sys.modules.get(kind.__module__) for kind in kinds)
    files = {*sources.values(), *(getattr(each, "__file__", None) for each in modules)}
    innermost = type(list(_all_layers(env))[-1]).__module__.partition(".")[0]
    package = None if innermost in _FRAMEWORKS else sys.modules.get(innermost)
    folders = tuple(f"{each}/" for each in getattr(package, "__path__", ()))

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


def _lines(tracer: LineTracer, event_s: float, steps: int) -> tuple[list[Line], dict[str, float]]:
    label, calls = Labeller(), Counter[str]()
    found: list[tuple[tuple[str, ...], str, int, float, int]]
    found = [((OUTSIDE,), "", 0, own_seconds(tracer.outside, event_s), 0)]
    for path, node in tracer.root.walk():
        names = (getattr(code, "co_qualname", code.co_name) for code in path)
        stack = tuple(label((c.co_filename, 0, name)) for c, name in zip(path, names, strict=True))
        calls[stack[-1]] += node.calls
        file = path[-1].co_filename
        found += [(stack, file, n, own_seconds(t, event_s), t.hits) for n, t in node.lines.items()]
    total = math.fsum(each[3] for each in found) or 1.0
    found.sort(key=lambda each: -each[3])
    lines = [
        Line(stack, _short(file), number, _source(file, number), seconds / total, hits / steps)
        for stack, file, number, seconds, hits in found[:MOST_LINES]
    ]
    return lines, {name: count / steps for name, count in calls.most_common(MOST_LINES)}


def _source(file: str, number: int) -> str:
    return linecache.getline(file, number).strip()[:120]


def _short(file: str) -> str:
    """The path from the current folder, or from the folder that it is imported from."""
    roots = [Path.cwd()] if "-packages/" not in file else []
    roots += sorted(map(Path, sys.path), key=lambda each: -len(each.parts))
    path = Path(file)
    return next((str(path.relative_to(r)) for r in roots if file and path.is_relative_to(r)), file)
