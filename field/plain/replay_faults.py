"""Faults that show between plays. Each check returns its evidence, or None if it is absent."""

import copy
import random
import time

import numpy as np

from plain import drivers
from plain.play import (
    CannotTell,
    Reset,
    digest,
    first_difference,
    outcome,
    random_play,
    replay,
    seed_globals,
)


def nondeterministic(subject):
    index = first_difference(*subject.replays_in_new_processes)
    if index is None:
        return None
    if subject.reference is None:
        cause = ""
    elif subject.reference.seeds_each_reset:
        cause = "; plays repeat with a seed for each reset"
    else:
        cause = "; plays repeat in one process, with the global generators seeded"
    return f"two new processes differ at event {index} of {len(subject.recording)}{cause}"


def episodes_vary(env, seeds, steps=60):
    """Return whether resets with these seeds, and the same random actions, give two episodes."""
    episodes = set()
    for seed in seeds:
        env.seed_actions(0)
        outcomes = [outcome(env.reset(seed))]
        while not env.last.done and len(outcomes) <= steps and not starts_vary(episodes, outcomes):
            outcomes.append(outcome(env.step(env.sample())))
        episodes.add(tuple(outcomes))
        if len(episodes) > 1:
            return True
    return False


def starts_vary(episodes, outcomes):
    return any(episode[0] != outcomes[0] for episode in episodes)


def seed_ignored(subject):
    seed_globals(None)
    with subject.new() as env:
        for seed in range(3):
            starts = {digest(env.reset(seed).observation) for _ in range(4)}
            if len(starts) > 1:
                return f"four resets with seed {seed} give {len(starts)} different starts"
        if not episodes_vary(env, range(16)) and episodes_vary(env, [None] * 16):
            return "16 seeds give one episode, although unseeded resets vary"
    return None


def repeated_episode(subject):
    with subject.new() as env:
        env.reset(0)
        if not episodes_vary(env, [None] * 16) and episodes_vary(env, range(16)):
            return "16 unseeded resets give one episode, and 16 seeds do not"
    return None


def stale_reset(subject):
    events, outcomes, seed_each = subject.require_reference()

    def replay_after(history):
        seed_globals()
        with subject.new() as env:
            replay(env, history)
            seed_globals()
            return replay(env, events)

    seed_globals()
    with subject.new() as env:
        play = random_play(env, 1, 2000, 0.25 * subject.effort, seed_each=seed_each)
        other_play = [event for event, _ in play]
    for history in (other_play, events):
        used = replay_after(history)
        if (index := first_difference(outcomes, used)) is not None:
            if used != replay_after(history):
                raise CannotTell("used instances differ from each other too")
            return f"after {len(history)} events, an instance differs from a new one at {index}"
    return stale_for_some_seeds(subject)


def stale_for_some_seeds(subject):
    """Find a seed whose short episode depends on the episode that was played before it."""

    def play(env, seeds):
        for seed in seeds:
            seed_globals()
            outcomes = [outcome(step) for _, step in random_play(env, seed, 8, 0, seed_each=True)]
        return outcomes

    def on_new_instance(seeds):
        seed_globals()
        with subject.new() as env:
            return play(env, seeds)

    deadline = time.monotonic() + subject.effort
    with subject.new() as env:
        for seed in range(100):
            if time.monotonic() > deadline:
                break
            histories = [seed + 100, seed], [seed + 200, seed]
            if play(env, histories[0]) == play(env, histories[1]):
                continue
            new = on_new_instance([seed])
            for seeds in histories:
                if new != on_new_instance(seeds) == on_new_instance(seeds):
                    return f"seed {seed} plays differently after seed {seeds[0]} than when new"
    return None


def global_seed(subject):
    """Find a call after which a global generator has one state, whichever it had before."""

    def states_after_each_call(before):
        states = {}

        def note(call):
            states[call, "random"] = random.random()
            states[call, "NumPy"] = np.random.random()
            seed_globals(before)

        seed_globals(before)
        with subject.new() as env:
            note("the constructor")
            env.reset(5)
            note("a seeded reset")
            env.step(env.sample())
            note("step")
            env.reset()
            note("an unseeded reset")
        return states

    first, second = states_after_each_call(101), states_after_each_call(202)
    seeded = [key for key in first if first[key] == second[key]]
    return "; ".join(f"{call} seeds {generator}" for call, generator in seeded) or None


def interference(subject):
    events, outcomes, _ = subject.require_reference()
    if subject.replay_alone(events, global_seed=None) != outcomes:
        raise CannotTell("a replay does not hold even alone")
    with subject.new() as env, subject.new() as other:
        neighbour = random_play(other, 1, 10**9, 10**9, episode_steps=25)
        beside = replay(env, events, after_each=lambda: next(neighbour))
    if (index := first_difference(outcomes, beside)) is not None:
        return f"beside another instance, a replay differs at event {index}"
    return None


def render_changes_play(subject):
    with subject.new() as env:
        modes = getattr(env.env, "metadata", {}).get("render_modes") or []
        if "rgb_array" not in modes or isinstance(env, drivers.EnvPool):
            return None
    events, outcomes, _ = subject.require_reference()
    events = events[: int(25 * subject.effort)]
    seed_globals()
    with subject.new(render_mode="rgb_array") as env:
        seed_globals()
        rendered = replay(env, events, after_each=env.env.render)
    if (index := first_difference(outcomes[: len(events)], rendered)) is not None:
        return f"with a render after each event, a replay differs at event {index}"
    return None


def lossy_copy(subject):
    """Find a deep copy that plays differently. One that cannot be made is not this fault."""
    events = (subject.reference.events if subject.reference else subject.recording)[:200]
    middles = [i for i in range(2, len(events)) if not isinstance(events[i], Reset)]
    if not middles:
        return None
    cut = middles[min(5, len(middles) - 1)]
    seed_globals()
    with subject.new() as env:
        replay(env, events[:cut])
        twin = copy.copy(env)
        try:
            twin.env = copy.deepcopy(env.env)
        except Exception:
            return None
        seed_globals()
        original = replay(env, events[cut:])
        seed_globals()
        try:
            copied = replay(twin, events[cut:])
        except Exception as error:
            return f"a deep copy fails where its original plays on: {error!r:.100}"
    if (index := first_difference(original, copied)) is not None:
        subject.require_reference()
        return f"a deep copy differs from its original after {index} events"
    return None
