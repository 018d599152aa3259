"""Orders the faults that the checks found by their harm, and merges those of one cause."""

import re

from envmeter.model import Code, codes
from envmeter.studies.check.results import Result, Results

_SEEDS = (*codes.UNREPEATABLE, codes.GLOBAL_SEED)
_ECHOES = (
    (codes.GYMNASIUM_CHECKER, r"determinis|seed|np_random|equivalent|random number", _SEEDS),
    (codes.GYMNASIUM_CHECKER, r"space|dtype", (codes.OUT_OF_SPACE, codes.NON_FINITE)),
    (codes.GYMNASIUM_CHECKER, r"reward", (codes.BAD_REWARD, codes.NON_FINITE)),
    (codes.GYMNASIUM_CHECKER, r"share|same object", (codes.ALIASED_OBSERVATION,)),
    (codes.VECTOR_MISMATCH, r"observation|cannot hold", (codes.OUT_OF_SPACE,)),
)
"""A code, words of its evidence, and the faults that it then only repeats."""


def is_wrong_data(result: Result) -> bool:
    return result.condition in codes.WRONG_DATA and not result.harmless


def ranked(results: Results) -> Results:
    """Put wrong data first, the most harmful of it in front. The rest keeps its order."""

    def harm(name: str) -> int:
        code = results[name].condition
        if code and is_wrong_data(results[name]):
            return codes.WRONG_DATA.index(code)
        return len(codes.WRONG_DATA)

    return {name: results[name] for name in sorted(results, key=harm)}


def cause_of(result: Result, results: Results) -> Code | None:
    """Return the code of another fault, at least as harmful, that this one only repeats."""
    others = (other for other in results.values() if is_wrong_data(other) >= is_wrong_data(result))
    found = {other.condition for other in others}
    for code, words, causes in _ECHOES:
        cause = next((cause for cause in causes if cause in found), None)
        if cause and result.condition == code and re.search(words, result.evidence, re.I):
            return cause
    return None
