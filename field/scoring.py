"""What the scorecards share: their command line, and a run of envmeter on one row of a table."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tomllib
from venvs import LOOPBACK_ONLY, build

HERE = Path(__file__).resolve().parent
REPORTS = HERE.parent / "build" / "field"
"""Each run has a folder of its own in here, and leaves its report there."""
HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "OPENBLAS_NUM_THREADS": "1"}
ABOUT_THE_MEASUREMENT = {"partial", "noisy-machine", "out-of-time", "incomplete", "attempts"}
ABOUT_THE_MEASUREMENT |= {"no-signal", "not-profiled", "soundness", "speed", "unfair"}


class Table:
    def __init__(self, kind, description):
        """Read the command line, and the rows that it asks for. Build their venvs."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("names", nargs="*", help="the rows to run; by default all")
        parser.add_argument("--table", type=Path, default=HERE / f"{kind}.toml")
        parser.add_argument("--jobs", type=int, default=1, help="rows to run at once")
        parser.add_argument("--command", help="another command and its options, as one text")
        parser.add_argument("--reuse", action="store_true", help="score the last reports again")
        self.options = options = parser.parse_args()
        table = tomllib.loads(options.table.read_text())
        self.rows = [row for row in table[kind] if row["name"] in (options.names or [row["name"]])]
        if unknown := set(options.names) - {row["name"] for row in self.rows}:
            parser.error(f"the table has no row {', '.join(sorted(unknown))}")
        sides = [row.get(side, row) for row in self.rows for side in ("faulty", "fixed")]
        needed = {side["venv"] for side in sides}
        self.venvs = {name: build(name, table["venvs"][name]) for name in needed}

    def score(self, headings, score_row):
        """Print a line for each row, from the cells that `score_row` returns first. Return all."""
        print(f"| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
        scores = []
        with ThreadPoolExecutor(self.options.jobs) as pool:
            for cells, score in pool.map(score_row, self.rows):
                print(f"| {' | '.join(cells)} |", flush=True)
                scores.append(score)
        return scores

    def run(self, name, command, variables):
        """Run a command without a network. Return its output and exit status."""
        (folder := REPORTS / name).mkdir(parents=True, exist_ok=True)
        done = subprocess.run(
            [*LOOPBACK_ONLY, *command],
            capture_output=True,
            text=True,
            cwd=folder,
            env=os.environ | HEADLESS | variables,
        )
        return done.stdout or done.stderr, done.returncode

    def report(self, name, study, subject, variables):
        """Return envmeter's report as JSON data, or a text if it gave none."""
        study, *options = shlex.split(self.options.command or study)
        file = REPORTS / name / f"{study}.json"
        if not (self.options.reuse and file.exists()):
            arguments = subject.get("arguments", {}).items()
            command = [sys.executable, "-m", "envmeter", study, target_of(subject), *options]
            command += ["--json", f"--python={self.venvs[subject['venv']]}"]
            command += [f"--env-arg={key}={json.dumps(value)}" for key, value in arguments]
            output, _ = self.run(name, command, variables)
            file.write_text(output)
        text = file.read_text()
        return json.loads(text) if text.startswith("{") else text


def target_of(subject):
    target = subject["target"]
    return str(HERE / target) if ".py:" in target else target


def faults_in(report):
    """Return the severity of each code that accuses the environment."""
    accusing = (f for f in report["findings"] if f["severity"] != "info")
    by_harm = sorted(accusing, key=lambda finding: finding["severity"] == "error")
    return {f["code"]: f["severity"] for f in by_harm if f["code"] not in ABOUT_THE_MEASUREMENT}


def listed(faults):
    return ", ".join(f"`{code}`" + " (error)" * (faults[code] == "error") for code in faults)
