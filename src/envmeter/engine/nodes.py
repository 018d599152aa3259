"""Reports on the cluster's nodes that a run used, and on those that it lost."""

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, Json, Machine, Record, decode, encode
from envmeter.model.figures import counted

PROBE = "node"


def machines(record: Record) -> dict[str, Json]:
    found = [each for each in record.of(PROBE) if not each.failure]
    return {name: encode(decode(Machine, each.data)) for each in found for name in each.nodes}


def findings(record: Record) -> list[Finding]:
    if not (used := machines(record)):
        return []
    kinds = (f"{each['cpu']} with {each['usable_cores']:g} cores" for each in used.values())
    message = f"Ray ran on {counted(len(used), 'node')}: {listed(kinds)}."
    found = [Finding(Code("cluster"), "info", message)]
    if lost := [name for each in record.of(PROBE) if each.failure for name in each.nodes]:
        message = (
            f"Lost during the run: node {listed(lost)}, or an actor on it. A round that was being "
            "timed there is left out, and other trials were tried again. Ray's logs say why."
        )
        found.append(Finding(Code("node-lost"), "warning", message))
    return found
