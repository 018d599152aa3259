from dataclasses import replace
from pathlib import Path

import invented
import pytest
from helpers import message

import envmeter
from envmeter.model import store


def test_several_records_of_one_target_show_its_history():
    for name, day, rate in (("b", 2, 50), ("a", 1, 100), ("other", 3, 70)):
        target = {"target": "Toy-v0", "policy_ms": 5.0 if name == "other" else None}
        record = invented.record(invented.trials("loop", [rate] * 2), settings=target)
        header = replace(record.header, started=f"2026-01-0{day}T00:00:00")
        Path(f"{name}.jsonl").write_text(store.dumps(replace(record, header=header)))
    report = envmeter.report("b.jsonl", "other.jsonl", "a.jsonl", output="all.jsonl")
    assert [each["value"] for each in report.rows("history")] == pytest.approx([100, 50])
    assert "from 100 to 50.0 steps/s, over 2 runs" in message(report, "history")
    assert len(report.parts) == 3
    assert envmeter.report("all.jsonl").tables == report.tables
