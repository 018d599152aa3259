"""Reports on the cluster's nodes that a run used, and on those that it lost."""

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, Json, Machine, Record, decode, encode
from envmeter.model.figures import counted

PROBE = "node"


def machines(record: Record) -> dict[str, Json]:
    """Return the machine of each node that the run used, by the node's name."""
    trials = [trial for trial in record.of(PROBE) if not trial.failure]
    return {name: encode(decode(Machine, trial.data)) for trial in trials for name in trial.nodes}


def findings(record: Record) -> list[Finding]:
    if not (used := machines(record)):
        return []
    kinds = (
        f"{machine['cpu']} with {machine['usable_cores']:g} cores" for machine in used.values()
    )
    message = f"Ray ran on {counted(len(used), 'node')}: {listed(kinds)}."
    results = [Finding(Code("cluster"), "info", message)]
    if lost := [name for trial in record.of(PROBE) if trial.failure for name in trial.nodes]:
        message = (
            f"Lost during the run: node {listed(lost)}, or an actor on it. A round that was being "
            "timed there is left out, and other trials were tried again. Ray's logs say why."
        )
        results.append(Finding(Code("node-lost"), "warning", message))
    return results
