"""Faults that one play shows. Each check returns its evidence, or None if the fault is absent."""

import copy
import gc
import os
import subprocess
import time
import warnings
from collections import deque
from itertools import pairwise
from pathlib import Path

import numpy as np

from plain import drivers
from plain.play import CannotTell, Reset, digest, leaves, random_play


def long_play(subject, env, seconds=0.3):
    return enumerate(random_play(env, 0, 20_000, seconds * subject.effort))


def non_finite(subject):
    with subject.new() as env:
        for index, (_, step) in long_play(subject, env, seconds=0.6):
            for path, leaf in leaves({"observation": step.observation, "reward": step.reward}):
                if np.asarray(leaf).dtype.kind == "f" and not np.isfinite(leaf).all():
                    return f"{path} is not finite at event {index}"
    return None


def why_outside(space, value):
    """Say which part of a value its space refuses."""
    parts = getattr(space, "spaces", None)
    if parts is not None and isinstance(value, dict | list | tuple) and len(value) == len(parts):
        for key in parts if isinstance(parts, dict) else range(len(parts)):
            if not parts[key].contains(value[key]):
                return f"[{key!r}] {why_outside(parts[key], value[key])}"
    if not hasattr(space, "low"):
        return f"a {type(value).__name__} is not in {str(space)[:60]}"
    value = np.asarray(value)
    if value.shape != space.shape:
        return f"the shape is {value.shape}, not {space.shape}"
    if len(beyond := np.flatnonzero((value < space.low) | (value > space.high))):
        at = beyond[0]
        return f"value {at} is {value.flat[at]}, not in {space.low.flat[at]}..{space.high.flat[at]}"
    return f"the dtype is {value.dtype}, not {space.dtype}"


def out_of_space(subject):
    with subject.new() as env:
        for index, _ in long_play(subject, env, seconds=1):
            for space, observation in env.observed():
                if not space.contains(observation):
                    return f"at event {index}, {why_outside(space, observation)}"
    return None


def bad_reward(subject):
    shapes = set()
    with subject.new() as env:
        for index, (event, step) in long_play(subject, env):
            if isinstance(event, Reset):
                continue
            for reward in step.reward.values() if isinstance(step.reward, dict) else [step.reward]:
                shapes.add(np.shape(reward))
                if np.asarray(reward).dtype.kind not in "biuf" or len(shapes) > 1:
                    return f"the reward is {reward!r} at event {index}; shapes so far: {shapes}"
    return None


def mutated_action(subject):
    with subject.new() as env:
        for index, (event, step) in long_play(subject, env, seconds=0.2):
            if not step.done and not isinstance(event, Reset):
                action = env.sample()
                before = copy.deepcopy(action)
                env.step(action)
                if digest(action) != digest(before):
                    return f"step changed {before!r:.60} to {action!r:.60} at event {index}"
    return None


def aliased_observation(subject):
    recent = deque(maxlen=8)
    in_info = None
    with subject.new() as env:
        for index, (_, step) in long_play(subject, env):
            for held in recent:
                for path, value, original in held:
                    if digest(value) == original:
                        continue
                    if path == ("observation",):
                        return f"an earlier observation changed at event {index}"
                    in_info = in_info or f"only in info: {path[1:]} changed at event {index}"
            kept = [(("observation",), step.observation)]
            kept += [p for p in leaves(step.info, ("info",)) if isinstance(p[1], np.ndarray)]
            recent.append([(path, value, digest(value)) for path, value in kept])
    return in_info


def bad_mask(subject):
    """Find a mask that has the wrong size, is not binary, allows nothing, or allows an error."""
    masked = False
    with subject.new() as env:
        try:
            for index, (_, step) in long_play(subject, env):
                choices = {} if step.done else env.choices()
                pairs = [(space, mask) for space, mask in choices.values() if mask is not None]
                masked = masked or bool(pairs)
                if not masked:
                    return None
                for space, mask in pairs:
                    fits = mask.size == getattr(space, "n", mask.size)
                    if not (fits and mask.any() and np.isin(mask, (0, 1)).all()):
                        return f"the mask of {space} is {mask!s:.60} at event {index}"
        except Exception as error:
            if not masked:
                raise
            return f"an action that the mask allows raised {error!r:.100}"
    return None


def resident_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def growth_per_call(call, seconds):
    """Return the bytes that a call adds, or 0 unless memory grows in each of four windows."""
    sizes, calls = [], []
    for _ in range(5):  # The first window is a warm-up.
        deadline, count = time.monotonic() + seconds / 5, 0
        while time.monotonic() < deadline:
            call()
            count += 1
        sizes.append(resident_bytes())
        calls.append(count)
    if all(after > before for before, after in pairwise(sizes)):
        return (sizes[-1] - sizes[0]) / sum(calls[1:])
    return 0


def memory_leak(subject):
    with subject.new() as env:
        env.reset(0)

        def play():
            return env.reset() if env.last.done else env.step(env.sample())

        for name, call in [("reset", env.reset), ("step", play)]:
            if growth_per_call(call, subject.effort / 2) and (size := growth_per_call(call, 6)):
                return f"memory grows steadily, by {size:,.0f} bytes a {name}"
    return None


def single_instance(subject):
    with subject.new() as first:
        first.reset(0)
        try:
            with subject.new() as second:
                second.reset(1)
                first.step(first.sample())
                second.step(second.sample())
        except Exception as error:
            return f"with a second instance: {error!r:.120}"
    try:
        subject.replays_in_new_processes  # noqa: B018 (Only its failure matters.)
    except subprocess.CalledProcessError as error:
        try:
            subject.replay_in_new_process(1)
        except subprocess.CalledProcessError:
            raise CannotTell("a replay in a new process fails even alone") from error
        return f"an instance in a second process fails: {error.stderr[-120:]}"
    return None


def gymnasium_checker(subject):
    with subject.new() as env:
        if type(env) is not drivers.Single:
            return None
        from gymnasium.utils.env_checker import check_env

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # A package may have turned warnings into errors.
                check_env(env.env.unwrapped, skip_render_check=True)
        except Exception as error:
            return f"check_env raised {error!r:.160}"
    return None
