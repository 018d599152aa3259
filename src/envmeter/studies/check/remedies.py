"""What to do about each fault that the checks can find."""

from envmeter.model import codes

REMEDIES = {
    codes.NONDETERMINISTIC: (
        "Look for the clock, os.urandom, threads, or a generator that no seed reaches."
    ),
    codes.REPEATED_EPISODE: (
        "Training seeds only its first reset, so it would see one episode for ever. Without a "
        "seed, let the generator go on."
    ),
    codes.GLOBAL_SEED: (
        "The learner and the other environments draw from it too, so their random numbers "
        "repeat. Keep a generator in the instance."
    ),
    codes.BAD_REWARD: "Return a number on every step, the last one included.",
    codes.MUTATED_ACTION: (
        "The learner stores that array, and so learns from an action that it never chose. Copy it "
        "first, or write `action = action * x` for `action *= x`."
    ),
    codes.FINAL_OBSERVATION: (
        "A learner needs it for the value of an episode that was cut short. Put a copy into the "
        "info before the reset."
    ),
    codes.BAD_MASK: "Compute the mask last, from the state that the step or the reset leaves.",
    codes.LAGGING_OBSERVATION: (
        "The agent acts on an old state. Unless that delay is meant, read the observation after "
        "the action has been applied."
    ),
    codes.WRAPPER_MISMATCH: (
        "A learner values the state after a truncation, and not that after a termination. Pass "
        "both flags on, in the step that has them."
    ),
    codes.WRONG_EPISODE_STATISTICS: (
        "Learning curves are drawn from these. Count each step once, and start anew at each reset."
    ),
    codes.RENDER_CHANGES_PLAY: (
        "Videos and evaluations then show another environment than training saw. Let render() "
        "only read the state, and draw from a generator of its own."
    ),
    codes.AGENT_IMBALANCE: (
        "Unless their roles differ, look for a wrong index where the rewards are shared out."
    ),
    codes.THREAD_LEAK: "End and join each thread, or start one and reuse it.",
    codes.SEED_IGNORED: (
        "Runs cannot be repeated, or all workers collect the same data. Call "
        "super().reset(seed=seed), and draw from self.np_random."
    ),
    codes.STALE_RESET: "Some state outlives reset. Reset every attribute that step changes.",
    codes.INTERFERENCE: (
        "Instances share state. Move class-level and module-level state, global generators and "
        "fixed file names included, into the instance."
    ),
    codes.NON_FINITE: (
        "One such value ruins a network's weights. Look for a division, a log or an overflow."
    ),
    codes.OUT_OF_SPACE: (
        "Normalisers and buffers trust the space. Correct the space, or clip or cast the value."
    ),
    codes.VECTOR_MISMATCH: (
        "A vector stores values in the types that the spaces declare: make them agree."
    ),
    codes.ALIASED_OBSERVATION: (
        "A replay buffer would fill with the latest one. Return a copy, or have callers copy."
    ),
    codes.MEMORY_LEAK: (
        "Look for a list or dict that only grows, or a native object that is never freed."
    ),
    codes.DESCRIPTOR_LEAK: "Close the files, pipes or sockets that it opens then.",
    codes.SLOWDOWN: "Each step probably walks over something that grows and is never cleared.",
    codes.SINGLE_INSTANCE: (
        "Give each instance a process. If they take the same port or file, give the factory a "
        "worker_index parameter to choose one by."
    ),
    codes.FORK_UNSAFE: (
        "A thread or a graphics or GPU context does not survive a fork. Start children with "
        "context='spawn'."
    ),
    codes.LOSSY_COPY: (
        "Planners that copy it would search from the wrong state. Pickling that keeps only the "
        "constructor's arguments, as EzPickle does, is the usual cause; define __deepcopy__."
    ),
    codes.ORPHANS: "Have close() end, and wait for, every process that it started.",
    codes.CLOSE_FAILED: "Training would not end cleanly. Give close() a time limit.",
    codes.GYMNASIUM_CHECKER: "Libraries that rely on Gymnasium's API may break on it.",
}
