"""Logged episodes: reading them, and replaying them in each kind of study."""

import json
from pathlib import Path

import pytest
from helpers import codes, quick, timings, value
from hypothesis import given
from hypothesis import strategies as st

import envmeter
from envmeter.model import trajectories

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["actions", "seed", "nodes", "traces", "task"]), inner)
    ),
    max_leaves=8,
)
LINES = [{"seed": 4, "actions": [[0.5], [-1.0], [0.0]]}, {"actions": [[1.0]], "response": "mine"}]


def written(lines, end="\n", encoding="utf-8"):
    Path("log.jsonl").write_bytes(end.join(map(json.dumps, lines)).encode(encoding))
    return Path("log.jsonl")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r", "\n \n"])
def test_a_file_reads_alike_however_it_was_saved(encoding, end):
    clean = trajectories.read(written(LINES))
    assert trajectories.read(written(LINES, end, encoding)) == clean
    assert [each.seed for each in clean] == [4, 0]


@given(st.lists(JSON, max_size=3))
def test_any_json_is_read_or_refused_with_a_message(lines):
    try:
        assert all(each.actions for each in trajectories.read(written(lines)))
    except envmeter.UsageError as error:
        assert "log.jsonl" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("line", "words"),
    [({"action": [1]}, "Did you mean actions"), ({"actions": [1], "seed": "1"}, '"seed"')],
)
def test_a_bad_line_is_named(line, words):
    with pytest.raises(envmeter.UsageError, match=f"Line 2 of log.jsonl .*{words}"):
        trajectories.read(written([LINES[0], line]))


def test_timing_checks_and_diff_replay_the_logged_steps():
    log = written(LINES)
    assert timings(quick("Pendulum-v1", trajectories=log, episodes=2), "loop")[0]["steps"] == 4
    checked = envmeter.check("Pendulum-v1", trajectories=log, only="determinism")
    assert (value(checked, "steps", "coverage"), codes(checked, "error")) == (4, [])
    assert "different" in codes(envmeter.diff("Pendulum-v1", new_arg={"g": 5}, trajectories=log))
