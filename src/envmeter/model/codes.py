"""The finding codes that several files use. Any other is declared where its finding is made."""

from typing import NewType

Code = NewType("Code", str)

ALIASED_OBSERVATION = Code("aliased-observation")
ATTEMPTS = Code("attempts")
CAPACITY = Code("capacity")
CLOSE_FAILED = Code("close-failed")
DESCRIPTOR_LEAK = Code("descriptor-leak")
FAILED = Code("failed")
FORK_UNSAFE = Code("fork-unsafe")
GYMNASIUM_CHECKER = Code("gymnasium-checker")
INCOMPLETE = Code("incomplete")
INTERFERENCE = Code("interference")
LOSSY_COPY = Code("lossy-copy")
MEMORY_LEAK = Code("memory-leak")
METHOD = Code("method")
NO_SIGNAL = Code("no-signal")
NOISY_MACHINE = Code("noisy-machine")
NON_FINITE = Code("non-finite")
NONDETERMINISTIC = Code("nondeterministic")
NOT_PROFILED = Code("not-profiled")
ORPHANS = Code("orphans")
OUT_OF_SPACE = Code("out-of-space")
OVERSUBSCRIBED = Code("oversubscribed")
RANKING = Code("ranking")
RECOMMENDATION = Code("recommendation")
RESET_STALL = Code("reset-stall")
SEED_IGNORED = Code("seed-ignored")
SINGLE_INSTANCE = Code("single-instance")
SLOWDOWN = Code("slowdown")
STALE_RESET = Code("stale-reset")
UNFAIR = Code("unfair")
UNPAIRED = Code("unpaired")
VECTOR_MISMATCH = Code("vector-mismatch")
VERDICT = Code("verdict")

WRONG_DATA = (
    NONDETERMINISTIC,
    SEED_IGNORED,
    STALE_RESET,
    INTERFERENCE,
    NON_FINITE,
    OUT_OF_SPACE,
    VECTOR_MISMATCH,
)
"""These mean that training would learn from wrong data. The other faults are hazards."""
