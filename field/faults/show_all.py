"""Runs every demonstration of a table: `python field/faults/show_all.py TABLE [NAME ...]`.

Each side runs in its own venv, in a scratch folder, with no network but loopback. The status is 1
unless every fault shows on its faulty side and not on its fixed side.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import tomllib

FOLDER = Path(__file__).resolve().parent
sys.path.insert(0, str(FOLDER.parent))
from venvs import LOOPBACK_ONLY, build  # noqa: E402

EXPECTED_STATUS = {"faulty": 0, "fixed": 1}


def is_confirmed(table, report, venvs):
    """Return whether both sides of a report behave as labelled, and print what does not."""
    confirmed = True
    for side, expected in EXPECTED_STATUS.items():
        venv = report[side]["venv"]
        python = build(venv, venvs[venv]) / "bin" / "python"
        command = [*LOOPBACK_ONLY, python, FOLDER / "show.py", table, report["name"], side]
        with tempfile.TemporaryDirectory() as scratch:
            run = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=300)
        if run.returncode != expected:
            print(f"{report['name']}, {side}: status {run.returncode}\n{run.stderr[-800:]}")
            confirmed = False
    return confirmed


if __name__ == "__main__":
    table, names = Path(sys.argv[1]).resolve(), sys.argv[2:]
    content = tomllib.loads(table.read_text())
    reports = [report for report in content["reports"] if not names or report["name"] in names]
    count = sum(is_confirmed(table, report, content["venvs"]) for report in reports)
    print(f"{count} of {len(reports)} reports are confirmed.")
    sys.exit(count < len(reports))
