"""The codes of findings, such as `unfair`, that several files use. Others are declared in place."""

from typing import NewType

Code = NewType("Code", str)

AGENT_IMBALANCE = Code("agent-imbalance")
ALIASED_OBSERVATION = Code("aliased-observation")
ATTEMPTS = Code("attempts")
BAD_MASK = Code("bad-mask")
BAD_REWARD = Code("bad-reward")
CAPACITY = Code("capacity")
CAUSE = Code("cause")
CLOSE_FAILED = Code("close-failed")
DESCRIPTOR_LEAK = Code("descriptor-leak")
DIFFERENT = Code("different")
ENV_BOUND = Code("env-bound")
ERROR_REPLIES = Code("error-replies")
FAILED = Code("failed")
FINAL_OBSERVATION = Code("final-observation")
FORK_UNSAFE = Code("fork-unsafe")
GIL_BOUND = Code("gil-bound")
GLOBAL_SEED = Code("global-seed")
GYMNASIUM_CHECKER = Code("gymnasium-checker")
IDENTICAL = Code("identical")
INCOMPLETE = Code("incomplete")
INCONCLUSIVE = Code("inconclusive")
INTERFERENCE = Code("interference")
LAGGING_OBSERVATION = Code("lagging-observation")
LEARNABLE = Code("learnable")
LEARNING = Code("learning")
LOSSY_COPY = Code("lossy-copy")
MEMORY_LEAK = Code("memory-leak")
MESSAGING = Code("messaging")
METHOD = Code("method")
MUTATED_ACTION = Code("mutated-action")
NEXT = Code("next")
NO_SIGNAL = Code("no-signal")
NO_SPEEDUP = Code("no-speedup")
NOISY_MACHINE = Code("noisy-machine")
NON_FINITE = Code("non-finite")
NONDETERMINISTIC = Code("nondeterministic")
NOT_PROFILED = Code("not-profiled")
ORPHANS = Code("orphans")
OUT_OF_TIME = Code("out-of-time")
OUT_OF_SPACE = Code("out-of-space")
OVERSUBSCRIBED = Code("oversubscribed")
PARTIAL = Code("partial")
POLICY_BOUND = Code("policy-bound")
QUEUEING = Code("queueing")
RANKING = Code("ranking")
RECOMMENDATION = Code("recommendation")
RENDER_CHANGES_PLAY = Code("render-changes-play")
REPEATED_EPISODE = Code("repeated-episode")
RESET_STALL = Code("reset-stall")
SEED_IGNORED = Code("seed-ignored")
SINGLE_INSTANCE = Code("single-instance")
SLOWDOWN = Code("slowdown")
STALE_RESET = Code("stale-reset")
STRAGGLERS = Code("stragglers")
THREAD_LEAK = Code("thread-leak")
TIMEOUT = Code("timeout")
UNFAIR = Code("unfair")
UNPAIRED = Code("unpaired")
VECTOR_MISMATCH = Code("vector-mismatch")
VERDICT = Code("verdict")
WRAPPER_MISMATCH = Code("wrapper-mismatch")
WRONG_EPISODE_STATISTICS = Code("wrong-episode-statistics")

BACKGROUND = (METHOD, NOISY_MACHINE, MESSAGING, GIL_BOUND)
"""These explain the figures, and ask for no change. The terminal needs `--verbose` for them."""
WRONG_DATA = (
    NON_FINITE,
    BAD_REWARD,
    MUTATED_ACTION,
    LAGGING_OBSERVATION,
    BAD_MASK,
    WRAPPER_MISMATCH,
    INTERFERENCE,
    REPEATED_EPISODE,
    GLOBAL_SEED,
    STALE_RESET,
    FINAL_OBSERVATION,
    OUT_OF_SPACE,
    VECTOR_MISMATCH,
    SEED_IGNORED,
    NONDETERMINISTIC,
)
"""These mean that training would learn from wrong data, the most harmful first. The other faults
are hazards."""
UNREPEATABLE = (SEED_IGNORED, NONDETERMINISTIC, STALE_RESET)
"""With any of these, the same seed and actions may give another episode."""
