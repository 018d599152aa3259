"""The proof that each side of `--against` ran its own code, and the finding that gives it."""

from dataclasses import dataclass

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, Record, decode
from envmeter.model.figures import counted

PROBE = "checkout"


@dataclass(frozen=True)
class ImportProof:
    commit: str
    base_files: tuple[str, ...]
    new_files: tuple[str, ...]
    """The paths of both sides are relative to that side's tree."""


def own_code(record: Record) -> list[Finding]:
    findings = []
    for proof in (decode(ImportProof, trial.data) for trial in record.of(PROBE)):
        message = (
            f"The base side imported {counted(len(proof.base_files), 'file')} from a copy of "
            f"{record.header.settings['against']} ({proof.commit[:8]}), and the new side "
            f"{len(proof.new_files)} from the working tree: {listed(proof.new_files, 5)}."
        )
        findings.append(Finding(Code("own-code"), "info", message))
    return findings
