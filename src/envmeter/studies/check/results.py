"""The result of one check: the data of a `check` trial."""

from dataclasses import dataclass

from envmeter.model import Code

PROBE = "check"


@dataclass(frozen=True)
class Result:
    """A check found a fault (`condition` and `evidence`), could not run (`skipped`), or passed."""

    condition: Code | None = None
    evidence: str = ""
    skipped: str | None = None
    advice: tuple[str, ...] = ()


Results = dict[str, Result]
"""Keyed by the name of the check."""
NOT_REPEATABLE = Result(skipped="it compares two plays, and seeded play does not repeat")
