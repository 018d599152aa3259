"""`envmeter report` writes the files for other tools, just as the release did after a live run."""

import json
import pickle
import re
from pathlib import Path

import pytest
from helpers import ROOT, cli, codes

import envmeter

RECORDS, RELEASED = ROOT / "tests/records", ROOT / "tests/release/exports"


def contents(folder):
    """Isaac Lab's file names hold the local time."""
    return {re.sub(r"_\d{4}-[\d_-]+", "", p.name): p.read_text() for p in Path(folder).iterdir()}


@pytest.mark.parametrize("released", sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def test_a_saved_record_gives_the_files_of_its_live_run(released):
    record = RECORDS / f"1-{released.name}.jsonl"
    report = envmeter.report(record, output_dir="new/folder", isaac_format="json")
    assert "saved" in codes(report)
    assert contents("new/folder") == contents(released)


def test_the_command_takes_isaac_labs_format():
    done = cli("report", RECORDS / "1-startup.jsonl", "--isaac-format", "schema")
    (file,) = Path().glob("benchmark_startup_*.json")
    assert file.name in done.stdout
    assert json.loads(file.read_text())["schema_version"] == "1.4"


def test_each_part_gets_a_folder_of_its_own():
    envmeter.report(RECORDS / "1-audit.jsonl", output_dir="out")
    assert {p.name: len(contents(p)) for p in Path("out").iterdir()} == {
        "2-startup": 1,
        "5-sensitivity": 2,
    }


def test_a_record_with_nothing_to_export_is_refused():
    with pytest.raises(envmeter.UsageError, match="Only the results of startup"):
        envmeter.report(RECORDS / "1-throughput.jsonl", output_dir="out")


def test_a_report_and_its_parts_show_themselves_and_can_be_pickled():
    report = pickle.loads(pickle.dumps(envmeter.report(RECORDS / "1-audit.jsonl")))
    assert isinstance(report, envmeter.Report)
    assert repr(report.parts[1]).startswith("startup ")
