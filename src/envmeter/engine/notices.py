"""Records the notices of any study: the files that it discarded, and what its workers left out."""

from typing import TYPE_CHECKING

from envmeter.engine.analysis import listed
from envmeter.model import Case, Code, Finding, Record, Target, decode
from envmeter.model.figures import counted
from envmeter.model.paths import WRITABLE

if TYPE_CHECKING:  # Reading a record loads no runner.
    from envmeter.engine.context import Context

PROBE = "notice"


def record(context: "Context") -> None:
    """Record the notices of a whole run, at its end."""
    host, notices = context.host, []
    if tools := sorted(host.withheld_tools):
        message = (
            f"No made-up call went to {listed(tools)}, which the server marks as destructive. To "
            "call such a tool, name it in --policy, --episode, --actions or --trajectories."
        )
        notices.append(Finding(Code("destructive-tools"), "warning", message))
    if host.protection and (files := host.protection.discarded_files()):
        message = (
            f"The environment wrote {counted(len(files), 'file')} in your project: "
            f"{listed(files, most=3)}. Those changes were discarded, and your files are as they "
            f"were. To keep them, name their folder in {WRITABLE}."
        )
        notices.append(Finding(Code("discarded-files"), "info", message))
    for finding in notices:
        add(context, finding)


def add(context: "Context", finding: Finding) -> None:
    """Record a finding about the run itself, which its report will hold."""
    context.add(PROBE, Case(Target("")), finding)


def findings(record: Record) -> list[Finding]:
    return [decode(Finding, trial.data) for trial in record.of(PROBE)]
