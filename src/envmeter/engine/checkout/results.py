"""Where each side of `--against` got its code and its data, and the findings that say so."""

from dataclasses import dataclass

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, Record, decode
from envmeter.model.figures import counted

PROBE = "checkout"


@dataclass(frozen=True)
class ImportProof:
    """The code and the data files that each side of `--against` used."""

    commit: str
    base_files: tuple[str, ...]
    new_files: tuple[str, ...]
    """The paths of both sides are relative to that side's tree."""
    shared: str = ""
    """The files outside git that the base was given and read, as text for a message."""
    remade: str = ""
    """The ignored files that a side makes itself, so that it did not get the one on disk."""
    untracked: str = ""
    """The untracked files that the new side read, and that the base did not have."""


def own_code(record: Record) -> list[Finding]:
    """Return the findings that say where each side's code and data came from."""
    findings = []
    for proof in (decode(ImportProof, trial.data) for trial in record.of(PROBE)):
        message = (
            f"The base side imported {counted(len(proof.base_files), 'file')} from a copy of "
            f"{record.header.settings['against']} ({proof.commit[:8]}), and the new side "
            f"{len(proof.new_files)} from the working tree: {listed(proof.new_files, 5)}."
        )
        if proof.shared:
            message += f" The base was given your {proof.shared}, which git does not hold."
        if proof.remade:
            message += f" Your {proof.remade} was not used by a side that makes its own."
        findings.append(Finding(Code("own-code"), "info", message))
        if proof.untracked:
            message = (
                f"Only the new side had {proof.untracked}, since git neither tracks nor ignores "
                "that. If it is no part of your change, add it to .gitignore, and both get it."
            )
            findings.append(Finding(Code("untracked-files"), "warning", message))
    return findings
