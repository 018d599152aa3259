"""Runs envmeter on the faulty and the fixed side of public bug reports, and prints the score.

A report counts if its faulty side gets an expected finding. The labels are model-labelled, and
faults/show_all.py confirms them without envmeter. The exit status is 1 if a fixed side is accused.
"""

import sys

from scoring import Table, faults_in, listed

table = Table("reports", __doc__)


def score(row):
    sides = {}
    for side in ("faulty", "fixed"):
        study, variables = row.get("command", "check"), row.get("variables", {})
        report = table.report(f"{row['name']}-{side}", study, row[side], variables)
        sides[side] = {"no report": "error"} if isinstance(report, str) else faults_in(report)
    is_found, is_accused = (bool(faults.keys() & row["expected"]) for faults in sides.values())
    verdict = "false alarm" if is_accused else "found" if is_found else "missed"
    name = f"[{row['name']}]({row['address']})"
    return [name, row["expected"][0], verdict, *map(listed, sides.values())], verdict


if __name__ == "__main__":
    verdicts = table.score(["Report", "Kind", "Result", "Faulty side", "Fixed side"], score)
    found, accused = verdicts.count("found"), verdicts.count("false alarm")
    print(f"\n{found} of {len(verdicts)} were found, and {accused} fixed sides were accused.")
    sys.exit(accused > 0)
