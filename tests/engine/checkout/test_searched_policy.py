"""A policy that envmeter searches for also reaches a side that runs at another commit."""

import pytest
from helpers import ROOT, codes
from repositories import commit

import envmeter


@pytest.mark.skilled
@pytest.mark.parametrize(
    "options", [{}, {"policy": "auto", "episodes": 4}], ids=["default", "auto"]
)
def test_both_sides_play_it(options, monkeypatch):
    monkeypatch.setattr("envmeter.engine.search.auto.SHORT_SEARCH_STEPS", 3000)
    monkeypatch.setattr("envmeter.engine.search.auto.SEARCH_STEPS", 3000)
    commit("Add the rover", rover_py=(ROOT / "docs/examples/rover.py").read_text())
    report = envmeter.diff("rover.py:Rover", against="HEAD", **options)
    assert codes(report)[0] == "identical", report
    assert "searched" in repr(report) or "searched-policy" in codes(report)
