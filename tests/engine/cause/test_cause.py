import itertools
import sys
from dataclasses import replace

import pytest

from envmeter.engine.cause.analysis import compared
from envmeter.engine.cause.line_tracer import LineTracer
from envmeter.engine.cause.results import Line, Trace
from envmeter.views.html import flame

EVENT_S = 1e-7


def trace(step_us, **functions):
    """Each function has one line, given as its µs under the tracer and how often it runs."""
    lines = [
        Line(("step", name), "env.py", number, f"{name}()", us / 1e6, events)
        for number, (name, (us, events)) in enumerate(functions.items(), 1)
    ]
    return Trace(step_us / 1e6, EVENT_S, lines, dict.fromkeys(functions, 1.0))


BASE = trace(150, physics=(100, 1), loop=(130, 1000), reward=(26, 200))


def test_each_line_gets_its_own_time_and_that_of_the_libraries_it_calls():
    now = [0.0]

    def library(seconds):
        now[0] += seconds

    def inner():
        library(5)

    def outer():
        library(1)
        inner()
        for _ in itertools.repeat(None, 3):
            library(10)

    before = sys.gettrace()
    with LineTracer(lambda code: code.co_name != "library", lambda: now[0]) as tracer:
        outer()
    nodes = {path[-1].co_name: node for path, node in tracer.root.walk()}
    seconds = {name: [t.seconds for t in nodes[name].lines.values()] for name in ("outer", "inner")}
    assert seconds == {"outer": [1, 0, 0, 30], "inner": [5]}
    assert sys.gettrace() is before


def test_slow_lines_keep_their_time_and_quick_ones_share_the_rest():
    assert [1e6 * each for each in BASE.seconds()] == pytest.approx([100, 41.7, 8.3], abs=0.1)


def test_a_line_that_runs_more_often_is_the_cause_whatever_noise_the_tracer_adds_to_others():
    new = trace(155, physics=(100, 1), loop=(155, 1000), reward=(39, 300))
    result = compared(BASE, new)
    assert result.findings[0].case == {"function": "reward", "file": "env.py", "line": 3}
    assert result.tables["functions"][0].case == {"function": "reward"}


def test_a_speedup_has_a_cause_too_and_its_flame_graph_is_coloured_by_difference():
    result = compared(BASE, trace(90, physics=(40, 1), loop=(130, 1000), reward=(26, 200)))
    assert "spends 39.9 µs in place of 99.9 µs" in result.findings[0].message
    colours = {each.name: each.change for each in flame.frames(result.tables["stacks"])}
    assert colours == pytest.approx({"step": 0, "physics": -1, "loop": 0, "reward": 0}, abs=0.01)


@pytest.mark.parametrize(
    ("base", "new", "words"),
    [
        (BASE, replace(BASE, step_s=200e-6), "not known"),
        (trace(150, a=(90, 1), b=(60, 1)), trace(300, a=(180, 1), b=(120, 1)), "No one function"),
    ],
)
def test_no_cause_is_named_without_evidence_that_sets_it_apart(base, new, words):
    (finding,) = compared(base, new).findings
    assert (words in finding.message, finding.case) == (True, None)
