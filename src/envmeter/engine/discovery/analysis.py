"""Reads a record's discoveries, and makes the findings about them that all studies share."""

from envmeter.engine.analysis import Analysis
from envmeter.engine.discovery.results import PROBE, Discovery, Identity
from envmeter.model import Failure, Finding, Record, codes, decode


def discoveries_of(record: Record) -> dict[str | None, Discovery]:
    """Return the discoveries that succeeded, by side."""
    return {t.case.side: decode(Discovery, t.data) for t in record.of(PROBE) if t.failure is None}


def with_identity(analysis: Analysis, record: Record) -> Analysis:
    """Copy the discovered package versions and description of the work into the analysis."""
    for discovery in discoveries_of(record).values():
        analysis.packages, analysis.work = (
            discovery.identity.packages or {},
            discovery.identity.work,
        )
    return analysis


def packages_of_sides(record: Record) -> dict[str, str]:
    """Return the versions on both sides, as `1.0 -> 1.1` where they differ."""
    packages = {
        side: discovery.identity.packages or {}
        for side, discovery in discoveries_of(record).items()
    }
    base, new = packages.get("base", {}), packages.get("new", {})
    versions = {name: dict.fromkeys([base.get(name), new.get(name)]) for name in base | new}
    return {name: " -> ".join(filter(None, distinct)) for name, distinct in versions.items()}


def single_instance(discovery: Discovery) -> list[Finding]:
    """Warn if a second instance of the environment could not be built."""
    if failure := discovery.second_process:
        fix = (
            "Make each use a port or file of its own, derived from its worker_index."
            if discovery.identity.takes_index
            else "Give the factory a worker_index parameter: each instance then gets a number of "
            "its own, to choose a port or file by."
        )
        message = (
            f"A second instance fails even in another process ({failure.first_line}), so they "
            f"take the same port, lock or device. Only one can be alive at a time. {fix}"
        )
    elif failure := discovery.second_instance:
        message = (
            f"A second instance in one process fails ({failure.first_line}). "
            "Use a backend that gives each a process: async, processes, or shared with as many "
            "workers as environments."
        )
    else:
        return []
    return [Finding(codes.SINGLE_INSTANCE, "warning", message)]


def close_failed(failure: Failure | None) -> list[Finding]:
    if failure is None:
        return []
    first, newline, evidence = failure.text().partition("\n")
    message = f"close() did not succeed: {first}. The results stand, and its process was ended."
    return [Finding(codes.CLOSE_FAILED, "warning", message + newline + evidence)]


def unseen_work(identity: Identity) -> list[Finding]:
    """Warn if the environment does work in training that was not measured here."""
    message = f"Partial: {identity.unseen}."
    return [Finding(codes.PARTIAL, "warning", message, headline=True)] if identity.unseen else []
