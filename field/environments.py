"""Audits real environments, and scores the findings against those that are expected.

The labels are model-labelled. A finding that the table does not list is put to plain_checks.py,
which does not use envmeter, and is false unless that confirms it. The exit status is 1 for a false
error, or a run without a report.
"""

import json
import sys
from collections import Counter

from scoring import HERE, Table, faults_in, listed, target_of

ABOUT_SPEED = {"reset-stall", "stragglers", "no-speedup", "oversubscribed", "policy-bound"}
ABOUT_SPEED |= {"serial-vector"}
"""These say how to run it faster, and do not call it faulty."""

table = Table("environments", __doc__)


def is_confirmed(row, code):
    command = [table.venvs[row["venv"]] / "bin/python", HERE / "plain_checks.py", target_of(row)]
    command += [code, "--arguments", json.dumps(row.get("arguments", {}))]
    return table.run(row["name"], command, row.get("variables", {}))[1] == 0


def score(row):
    report = table.report(row["name"], "audit", row, row.get("variables", {}))
    if isinstance(report, str):
        return [row["name"], row["package"], "", "no report", ""], Counter(failures=1)
    faults = {code: level for code, level in faults_in(report).items() if code not in ABOUT_SPEED}
    unlisted = (code for code in faults if code not in row["expected"])
    false = {code: faults[code] for code in unlisted if not is_confirmed(row, code)}
    true = {code: level for code, level in faults.items() if code not in false}
    named = {finding["code"] for finding in report["findings"]}
    missed = [code for code in row["expected"] if code not in named]
    missed = [] if table.options.command else missed  # The labels are those of a whole audit.
    counts = Counter(f"false {level}s" for level in false.values())
    counts.update({"true findings": len(true), "missed": len(missed)})
    return [row["name"], row["package"], listed(true), listed(false), ", ".join(missed)], counts


if __name__ == "__main__":
    counts = sum(
        table.score(["Environment", "Package", "True", "False", "Missed"], score), Counter()
    )
    packages = len({row["package"] for row in table.rows})
    kinds = ("true findings", "false errors", "false warnings", "missed", "failures")
    print(f"\n{len(table.rows)} environments from {packages} packages.")
    print(", ".join(f"{kind}: {counts[kind]}" for kind in kinds))
    sys.exit(counts["false errors"] + counts["failures"] > 0)
