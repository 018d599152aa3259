"""The terminal's default: one screen, with the answer first and its figures in the table."""

import math
import re
from dataclasses import replace

import invented
import pytest
from helpers import ROOT, cli, document
from hypothesis import given, settings
from hypothesis import strategies as st
from invented import trials

import envmeter
from envmeter.engine import registry
from envmeter.model.report import Finding, Metric, Row
from envmeter.views import terminal

SAMPLES = sorted((ROOT / "tests/records").glob("*.jsonl"))
NOT_MEASURED = r"It played .*?episodes|(call of|Below|Above) \S+ µs|above 0"
"""The reach of the evidence, the model's assumed cost, and advice."""
USUAL = invented.report(trials("loop", 1000))


def height(text):
    return sum(math.ceil(len(line) / 100) or 1 for line in text.splitlines())


def test_every_command_fits_one_screen():
    reports = [envmeter.report(sample) for sample in SAMPLES]
    assert {report.study for report in reports} == registry.STUDIES.keys()
    by_default = [report for report in reports if not report.settings.get("whitelist")]
    assert [report.record.name for report in by_default if height(repr(report)) > 40] == []


def made_up(severity, headline, words, verbatim):
    message = "word " * words + "\ncode" * verbatim
    return Finding(f"some-{severity}", severity, message, headline=headline)


sizes = st.sampled_from([0, 1, 5, 60, 900])
severities = st.sampled_from(["info", "warning", "error"])


@settings(max_examples=25)
@given(st.lists(st.builds(made_up, severities, st.booleans(), sizes, sizes), max_size=12), sizes)
def test_any_report_fits_and_no_kind_of_fault_goes_unnamed(findings, rows):
    table = [Row({"name": number}, metrics={"x": Metric(number)}) for number in range(rows)]
    text = repr(replace(USUAL, tables={"first": table, "second": table}, findings=findings))
    assert height(text) <= 40
    assert all(finding.code in text for finding in findings if finding.severity != "info")


def test_a_long_table_keeps_the_row_that_the_answer_names_and_says_what_is_missing():
    sizes = (trials("sync", 9000 if envs == 70 else 1000, envs=envs) for envs in range(2, 80))
    report = invented.report(trials("loop", 1000), *sizes)
    assert re.search(r"^sync +1 +70 ", repr(report), re.M)
    assert "67 more rows with --verbose" in repr(report)
    assert len(re.findall("^sync ", terminal.as_text(document(report), verbose=True), re.M)) == 78


@pytest.mark.parametrize("name", ["2-throughput", "2-reward", "1-startup", "1-profile", "1-audit"])
def test_the_measured_figures_of_an_answer_are_in_its_tables(name):
    report = envmeter.report(ROOT / f"tests/records/{name}.jsonl")
    cells = repr(report).partition("──")[2].partition("•")[0].split()
    answers = (f for f in report.findings if f.headline and not f.part and f.code != "soundness")
    prose = " ".join(finding.message.partition("\n")[0] for finding in answers)
    prose = re.sub(NOT_MEASURED, "", prose)
    figures = re.findall(r"(?<![\w.,])[-±]?\d[\d,.]*(?<![,.])%?(?![\w,.]*\w)", prose)
    assert len(figures) > 1
    assert set(figures) - set(cells) == set()


def test_an_audit_with_errors_keeps_what_to_fix_and_leaves_the_advice_on_speed_out():
    report = envmeter.report(ROOT / "tests/records/1-audit.jsonl")
    errors = [replace(made_up("error", False, 60, 2), part=None)] * 5
    parts = [replace(part, findings=errors) for part in report.parts]
    text = repr(
        replace(report, findings=[*report.findings, replace(errors[0], part="check")], parts=parts)
    )
    assert ("Fix first" in text, "Use loop" in text, "more findings" in text) == (True, False, True)


def test_verbose_prints_the_studies_of_an_audit_after_its_answer():
    record = ROOT / "tests/records/1-audit.jsonl"
    short, long = (cli("report", record, *flags).stdout for flags in ([], ["-v"]))
    assert "method:" not in short
    assert long.index("Sound?") < long.index("throughput ──") < long.rindex("method:")


def test_a_narrow_terminal_keeps_the_column_that_the_answer_quotes():
    report = envmeter.report(ROOT / "tests/records/2-throughput.jsonl")
    lines = terminal.as_text(document(report), 72).splitlines()
    heading = next(line for line in lines if line.startswith("backend"))
    assert ("in training" in heading, len(heading) <= 72) == (True, True)


def test_notes_give_way_to_the_tables():
    report = envmeter.report(ROOT / "tests/records/2-watch.jsonl")
    notes = [made_up("info", False, 60, 0)] * 4
    assert "twice as fast  " in repr(replace(report, findings=[*report.findings, *notes]))


def test_a_missing_folder_is_named_once():
    stderr = cli("report", ROOT / "tests/records/1-audit.jsonl", "-o", "missing/a.md").stderr
    assert (
        stderr.strip() == "Error: Cannot write missing/a.md: there is no folder missing. Create it."
    )
