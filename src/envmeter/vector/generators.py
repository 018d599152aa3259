"""Gives each child its own global random generators. Forked children would repeat each other."""

import hashlib
import pickle
import random
import sys

import numpy as np


def seed_for(worker: int) -> int:
    """Derive a seed from the parent's generators without drawing from them.

    So a program that seeds both of them gets the same children on each run.
    """
    states = pickle.dumps((worker, random.getstate(), np.random.get_state()))
    return int.from_bytes(hashlib.sha256(states).digest()[:4], "little")


def seed_all(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)  # The CPU's alone: a fork cannot use CUDA.
