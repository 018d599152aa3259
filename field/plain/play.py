"""Random play, its recording, and its replay."""

import copy
import hashlib
import os
import pickle
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plain import drivers


class CannotTell(Exception):
    """A check can neither show its fault nor rule it out."""


class Reset(NamedTuple):
    """A reset among the actions of a recording."""

    seed: int | None


class Reference(NamedTuple):
    """A play that repeats, with the outcome of each of its events."""

    events: list
    outcomes: list
    seeds_each_reset: bool


def leaves(value, path=()):
    """Yield each value inside nested dicts, lists and tuples, after the keys that lead to it."""
    if isinstance(value, dict):
        for key in sorted(value, key=str):
            yield from leaves(value[key], (*path, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def digest(value):
    result = hashlib.sha1()
    for path, leaf in leaves(value):
        is_array = isinstance(leaf, np.ndarray) and leaf.dtype != object
        result.update(repr(path).encode() + (leaf.tobytes() if is_array else repr(leaf).encode()))
    return result.hexdigest()


def outcome(step):
    """Return a hash of a step without its info, which may hold times and ids."""
    return digest([step.observation, step.reward, step.done])


def seed_globals(seed=0):
    """Seed the global generators, so that an environment that draws from them repeats."""
    random.seed(seed)
    np.random.seed(seed)


def random_play(env, seed, steps, seconds, episode_steps=None, seed_each=False):
    """Yield each action or `Reset` with its result. By default, only the first reset has a seed."""
    env.seed_actions(seed)
    yield Reset(seed), env.reset(seed)
    deadline, length = time.monotonic() + seconds, 0
    for count in range(steps):
        if count >= 15 and time.monotonic() > deadline:
            return
        if env.last.done or length == episode_steps:
            length, reset = 0, Reset(seed + count if seed_each else None)
            yield reset, env.reset(reset.seed)
        action, length = env.sample(), length + 1
        yield action, env.step(copy.deepcopy(action))


def replay(env, events, after_each=lambda: None):
    """Return the outcome of each event. A play that has diverged stops where its episode ends."""
    outcomes = []
    for event in events:
        if isinstance(event, Reset):
            outcomes.append(outcome(env.reset(event.seed)))
        elif env.last.done:
            break
        elif not is_allowed(env, event):
            return [*outcomes, "the action is no longer legal"]
        else:
            outcomes.append(outcome(env.step(copy.deepcopy(event))))
        after_each()
    return outcomes


def is_allowed(env, action):
    masks = [mask for _, mask in env.choices().values() if mask is not None]
    return not (masks and isinstance(action, int) and masks[0].any() and not masks[0][action])


def first_difference(first, second):
    """Return the first index at which two lists of outcomes differ, or None."""
    if first == second:
        return None
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


class Subject:
    """A target with its arguments, and the plays that several checks share.

    `effort` multiplies the seconds of each play.
    """

    def __init__(self, target, arguments, effort):
        self.target, self.arguments, self.effort = target, arguments, effort

    def new(self, **more):
        return closing(drivers.make(self.target, self.arguments | more))

    def record(self, seed_each):
        seed_globals()
        with self.new() as env:
            seed_globals()
            play = random_play(env, 0, 3000, 0.25 * self.effort, 400, seed_each)
            events = [event for event, _ in play]
            # Two short episodes follow, so that even a slow environment is reset again.
            ending = random_play(env, 1, 6, 0, episode_steps=3, seed_each=seed_each)
            return events + [event for event, _ in ending]

    @cached_property
    def recording(self):
        return self.record(seed_each=False)

    def replay_alone(self, events, global_seed=0):
        """Replay events on a new instance, after seeding the global generators."""
        seed_globals(global_seed)
        with self.new() as env:
            seed_globals(global_seed)
            return replay(env, events)

    @cached_property
    def reference(self):
        """A play that repeats on new instances with the global generators seeded, or None.

        If the recording does not repeat, a play with a seed for each reset is tried.
        """
        for seed_each in (False, True):
            events = self.record(seed_each) if seed_each else self.recording
            if (outcomes := self.replay_alone(events)) == self.replay_alone(events):
                return Reference(events, outcomes, seed_each)
        return None

    def require_reference(self):
        if self.reference is None:
            raise CannotTell("two new instances differ, even with everything seeded")
        return self.reference

    def replay_in_new_process(self, hash_seed):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "replay.pickle"
            file.write_bytes(pickle.dumps((self.target, self.arguments, self.recording)))
            variables = {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": str(drivers.FIELD)}
            command = [sys.executable, "-m", "plain.play", file]
            subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
            return pickle.loads(file.read_bytes())

    @cached_property
    def replays_in_new_processes(self):
        """Replays under two hash seeds, made while this process holds an instance too."""
        self.recording  # noqa: B018 (It is made first, by an instance that is alone.)
        with self.new() as env:
            env.reset(0)
            return [self.replay_in_new_process(hash_seed) for hash_seed in (1, 2)]


def replay_file(file):
    """Replace a file that holds a target and a recording with the outcomes of a replay."""
    target, arguments, events = pickle.loads(file.read_bytes())
    with closing(drivers.make(target, arguments)) as env:
        file.write_bytes(pickle.dumps(replay(env, events)))


if __name__ == "__main__":
    from plain import play  # A pickled `Reset` is that module's, and not the one of `__main__`.

    play.replay_file(Path(sys.argv[1]))
