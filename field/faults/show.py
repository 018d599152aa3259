"""Shows a reported fault without envmeter: `VENV/bin/python show.py TABLE NAME faulty|fixed`.

The status is 0 if the fault shows, 1 if it does not, and 2 if the demonstration could not run.
"""

import importlib
import os
import sys
import traceback
from functools import partial
from pathlib import Path

try:
    import tomllib
except ImportError:  # Python 3.10
    import tomli as tomllib


def find_factory(target):
    """Return the function that makes a target of a table."""
    source, _, name = target.rpartition(":")
    if source:
        module = importlib.import_module(Path(source).stem if source.endswith(".py") else source)
        if hasattr(module, name):
            return getattr(module, name)
    return partial(importlib.import_module("gymnasium").make, name)


def find_demonstration(name):
    """Return the function that is named after a report."""
    for path in sorted(Path(__file__).parent.glob("*demonstrations*.py")):
        if function := getattr(importlib.import_module(path.stem), name.replace("-", "_"), None):
            return function
    raise LookupError(f"No demonstration is named after {name}.")


def shows(table, name, side):
    """Return whether the fault of a report shows on its faulty or its fixed side."""
    reports = tomllib.loads(Path(table).read_text())["reports"]
    report = {report["name"]: report for report in reports}[name]
    os.environ.update(report.get("variables", {}))
    make = partial(find_factory(report[side]["target"]), **report[side].get("arguments", {}))
    return find_demonstration(name)(make)


if __name__ == "__main__":
    try:
        shown = shows(*sys.argv[1:])
    except Exception:
        traceback.print_exc()
        sys.exit(2)
    print("The fault shows." if shown else "The fault does not show.")
    sys.exit(0 if shown else 1)
