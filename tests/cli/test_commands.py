import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, ROOT, cli, strict_json


def test_the_command_exits_with_2_and_one_line_for_bad_input():
    done = cli("throughput", "CartPole-v1", "--workers", "0")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "Error: --workers must be at least 1, not 0.\n"


def test_json_is_alone_on_standard_output_and_report_repeats_it():
    outputs = [word for each in ("a.jsonl", "a.JSON", "a.csv", "a.md") for word in ("-o", each)]
    done = cli("throughput", "CartPole-v1", "--backend", "LOOP", "--steps", 500, "--json", *outputs)
    report = strict_json(done.stdout)
    assert done.returncode == 0
    assert "round 4 of 4" in done.stderr
    assert report.keys() >= {"format", "study", "settings", "machine", "tables", "findings"}
    assert report["tables"]["rates"][0]["case"] == {"backend": "loop", "workers": 1, "envs": 1}
    assert report == strict_json(Path("a.JSON").read_text())
    assert report == strict_json(cli("report", report["record"], "--json").stdout)
    assert Path("a.jsonl").read_text() == Path(report["record"]).read_text()
    text = cli("report", "a.jsonl").stdout
    assert "Use loop" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("typed", "offered"), [("thr", "throughput"), ("boost --cand", "--candidates")]
)
def test_bash_completes_commands_and_options(typed, offered):
    script = f"""
        eval "$(envmeter completion bash)"
        COMP_WORDS=(envmeter {typed}); COMP_CWORD={len(typed.split())}
        _envmeter_completion envmeter; echo "${{COMPREPLY[@]}}"
    """
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=path, text=True).strip() == offered


def test_no_color_leaves_a_terminal_without_colours():
    def shown(**variables):
        sample = ROOT / "tests/records" / "1-throughput.jsonl"
        ours, theirs = pty.openpty()
        usual = {"TERM": "xterm-256color", "COLUMNS": "60"}
        subprocess.run(
            [*COMMAND, "report", sample], stdout=theirs, env=usual | variables, check=True
        )
        return re.findall(rb"\x1b\[(?:\d;)?3\dm", os.read(ours, 2**16))

    assert shown()
    assert not shown(NO_COLOR="1")
