from types import SimpleNamespace

import pytest

from envmeter.engine.search.cost import affordable_steps


@pytest.mark.parametrize(
    ("call_s", "rows", "steps"),
    [(1e-5, 1, 300_000), (4e-4, 1, 30_000), (0.1, 1, 3000), (1e-3, 64, 300_000)],
)
def test_a_search_within_another_study_is_as_long_as_its_seconds_allow(call_s, rows, steps):
    discovery = SimpleNamespace(
        step_cost=SimpleNamespace(call_s=call_s, reset_s=0.0),
        first_episode=SimpleNamespace(calls=100),
        identity=SimpleNamespace(is_simulator=rows > 1),
        rows=rows,
    )
    assert affordable_steps(discovery, 300_000, 15) == steps
