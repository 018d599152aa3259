"""What each condition means: whether the data is wrong or only at risk, and what to do."""

from typing import NamedTuple


class Condition(NamedTuple):
    wrong_data: bool
    remedy: str


CONDITIONS = {
    "nondeterministic": Condition(
        True,
        "Something draws from a generator that reset does not seed, or depends on the clock or "
        "on hash order. Draw all randomness from self.np_random.",
    ),
    "seed-ignored": Condition(
        True,
        "Runs cannot be repeated, or all workers collect the same data. Call "
        "super().reset(seed=seed), and draw from self.np_random.",
    ),
    "stale-reset": Condition(
        True, "Some state outlives reset. Set there every attribute that step changes."
    ),
    "interference": Condition(
        True,
        "Instances share state. Move class-level and module-level state, global generators and "
        "fixed file names included, into the instance.",
    ),
    "non-finite": Condition(
        True, "One such value ruins a network's weights. Look for a division, a log or an overflow."
    ),
    "out-of-space": Condition(
        True,
        "Normalisers and buffers trust the space. Correct the space, or clip or cast the value.",
    ),
    "vector-mismatch": Condition(
        True, "A vector stores values in the types that the spaces declare: make them agree."
    ),
    "aliased-observation": Condition(
        False,
        "A replay buffer would fill with the latest one. Return a copy, or have callers copy.",
    ),
    "memory-leak": Condition(
        False, "Look for a list or dict that reset adds to, or a native object that is never freed."
    ),
    "descriptor-leak": Condition(False, "Close the files, pipes or sockets that reset opens."),
    "slowdown": Condition(
        False, "Each step probably walks over something that reset adds to and never clears."
    ),
    "single-instance": Condition(
        False,
        "Give each instance a process. If they take the same port or file, give the factory a "
        "worker_index parameter to choose one by.",
    ),
    "fork-unsafe": Condition(
        False,
        "A thread or a graphics or GPU context does not survive a fork. Start children with "
        "context='spawn'.",
    ),
    "lossy-copy": Condition(
        False,
        "Planners that copy it would search another game. Pickling that keeps only the "
        "constructor's arguments, as EzPickle does, is the usual cause; define __deepcopy__.",
    ),
    "orphans": Condition(False, "Have close() end, and wait for, every process that it started."),
    "close-failed": Condition(False, "Training would not end cleanly. Give close() a time limit."),
    "gymnasium-checker": Condition(
        False, "Libraries that rely on Gymnasium's API may break on it."
    ),
}
