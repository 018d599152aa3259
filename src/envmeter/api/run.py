"""`envmeter.run`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import File, Files


def run(suite: File, *, resume: bool = False, output: Files = None) -> Report:
    """Run the studies that a TOML file lists. A budget that is missed is an error finding."""
    return run_study("run", suite=suite, resume=resume, output=output)
