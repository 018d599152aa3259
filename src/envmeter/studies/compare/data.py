"""Adds the result of the quick comparison of both sides' data to the verdict on speed."""

from dataclasses import replace

from envmeter.engine.equivalence import findings as words
from envmeter.engine.equivalence.results import PROBE, Comparison
from envmeter.model import Code, Finding, Record, Trial, codes, decode

NOT_COMPARED = Code("data-unknown")
"""Replaces `diff`'s code `inconclusive`, which in `compare` is a verdict on speed."""
_WORST_FIRST = (codes.DIFFERENT, NOT_COMPARED, "equivalent", "close", codes.IDENTICAL)


def beside_verdict(findings: list[Finding], record: Record) -> list[Finding]:
    """Add the worst result. If the sides differ, the verdict, which comes first, says so too."""
    data_findings = map(_finding, record.of(PROBE))
    if (
        worst := min(data_findings, key=lambda f: _WORST_FIRST.index(f.code), default=None)
    ) is None:
        return findings
    verdict, *rest = findings
    if worst.code == codes.DIFFERENT:
        verdict = replace(verdict, message=f"{verdict.message} But the sides give different data.")
    return [verdict, *rest, worst]


def _finding(trial: Trial) -> Finding:
    if trial.failure:
        message = f"The sides' data could not be compared: {trial.failure.first_line.rstrip('.')}."
        return Finding(NOT_COMPARED, "info", message)
    comparison = decode(Comparison, trial.data)
    if comparison.verdict == "different":
        return Finding(codes.DIFFERENT, "warning", words.verdict(comparison), headline=True)
    if doubt := words.doubt(comparison):
        message = f"A quick look could not tell whether the data is the same, since {doubt}."
        return Finding(NOT_COMPARED, "info", f"{message} `envmeter diff` takes longer.")
    return Finding(Code(comparison.verdict), "info", words.verdict(comparison))
