"""Faults in what can be learned. Each check returns its evidence, or None if it is absent."""

import copy
import time

import numpy as np

from plain import drivers
from plain.play import CannotTell, Reset, digest, leaves, outcome, seed_globals


def episode(env, seed, actions):
    """Yield each step of a seeded episode, until it or the actions end."""
    seed_globals(seed)
    env.reset(seed)
    for action in actions:
        yield env.step(copy.deepcopy(action))
        if env.last.done:
            return


def random_actions(env, seed, count):
    env.seed_actions(seed)
    env.reset(seed)
    return [env.sample() for _ in range(count)]


def takes_any_action(env):
    """Return whether the same agents act at each step, with an action space and no mask."""
    env.reset(0)
    masks = [mask for _, mask in env.choices().values()]
    fixed = not isinstance(env, drivers.AgentCycle)
    return fixed and bool(masks) and all(mask is None for mask in masks)


def components(action):
    """Return the path to each single value of an action."""
    return [(path, index) for path, leaf in leaves(action) for index in np.ndindex(np.shape(leaf))]


def mixed(action, other, path, index):
    """Return the action with one value taken from the other action."""
    if path:
        result = dict(action) if isinstance(action, dict) else list(action)
        result[path[0]] = mixed(action[path[0]], other[path[0]], path[1:], index)
        return tuple(result) if isinstance(action, tuple) else result
    if not index:
        return other
    result = action.copy()
    result[index] = other[index]
    return result


def dead_action(subject):
    deadline = time.monotonic() + 8 * subject.effort
    with subject.new() as env:
        if not takes_any_action(env):
            return None
        subject.require_reference()
        first, *samples = random_actions(env, 0, 30)
        suspects = [  # A value that has only one choice cannot be changed.
            component
            for component in components(first)
            if any(digest(mixed(first, other, *component)) != digest(first) for other in samples)
        ]
        for seed, steps in enumerate([3, 30] + [200] * 20):
            actions = random_actions(env, seed, steps)
            others = random_actions(env, seed + 1000, steps)
            original = [outcome(step) for step in episode(env, seed, actions)]
            for suspect in list(suspects):
                if time.monotonic() > deadline:
                    raise CannotTell(f"time ran out in episode {seed}, with {suspects!s:.80} left")
                changed = [mixed(a, b, *suspect) for a, b in zip(actions, others, strict=True)]
                pairs = zip(episode(env, seed, changed), original, strict=False)
                if any(outcome(step) != expected for step, expected in pairs):
                    suspects.remove(suspect)
            if not suspects:
                return None
    return f"in 20 episodes, nothing depends on these values of the action: {suspects!s:.120}"


def branches(env, seed):
    """Return the steps of two episodes that differ in one action, from that action on."""
    at = seed % 4
    actions = random_actions(env, seed, at + 6)
    others = [a for a in random_actions(env, seed + 1000, 20) if digest(a) != digest(actions[at])]
    changed = [*actions[:at], others[0], *actions[at + 1 :]]
    return [
        [(digest(step.observation), digest(step.reward)) for step in episode(env, seed, chosen)][
            at:
        ]
        for chosen in (actions, changed)
    ]


def lagging_observation(subject):
    """Find that an action never shows in its own step's observation, but does in the next one."""
    delayed = 0
    with subject.new() as env:
        if not takes_any_action(env):
            return None
        subject.require_reference()
        for seed in range(20):
            pairs = zip(*branches(env, seed), strict=False)
            differs = [first[0] != second[0] for first, second in pairs]
            if differs[:1] == [True]:
                return None
            delayed += differs[:2] == [False, True]
    if delayed >= 10:
        return f"of 20 changed actions, none showed in their own step, and {delayed} in the next"
    return None


def frozen_observation(subject):
    with subject.new() as env:
        for event in subject.recording:
            if isinstance(event, Reset):
                start = digest(env.reset(event.seed).observation)
            elif not env.last.done and digest(env.step(copy.deepcopy(event)).observation) != start:
                return None
        subject.require_reference()
        for seed in range(0, 80, 4):
            first, second = branches(env, seed)
            if first[1:] != second[1:]:
                return "no observation changes, yet later rewards depend on the first action"
    return None


def strategies(env):
    """Return random play and some constant actions, each as a function that gives the action."""
    found = {"random play": env.sample}
    if takes_any_action(env):
        constants = {digest(action): action for action in random_actions(env, 0, 6)}
        space = env.choices().get(None, (None, None))[0]
        if hasattr(space, "low") and space.is_bounded():
            constants["middle"] = ((space.low + space.high) / 2).astype(space.dtype)
        for action in constants.values():
            found[f"the constant {action!s:.40}"] = lambda action=action: copy.deepcopy(action)
    return found


def play_episode(env, seed, choose, deadline=float("inf")):
    """Return an episode's return, and whether it succeeded.

    An episode with no declared limit is given up after 1,000 steps.
    """
    limit = getattr(getattr(env.env, "spec", None), "max_episode_steps", None) or 1000
    env.reset(seed)
    total, succeeded = 0.0, False
    for _ in range(limit):
        step = env.step(choose())
        total += sum(np.sum(reward) for _, reward in leaves(step.reward))
        succeeded = succeeded or bool(success_in(step.info))
        if step.done or time.monotonic() > deadline:
            break
    return total, succeeded


def success_in(info):
    return info.get("is_success", info.get("success"))


def reward_scale(subject):
    """Find that the largest return of the simple strategies is above 100,000 or below 0.001."""
    sizes = {}
    with subject.new() as env:
        if isinstance(env, drivers.Vector):
            raise CannotTell("a vector's episodes are not followed")
        for name, choose in strategies(env).items():
            deadline, returns = time.monotonic() + 0.15 * subject.effort, []
            while len(returns) < 20 and time.monotonic() < deadline:
                returns.append(play_episode(env, len(returns), choose, deadline)[0])
            sizes[name] = np.mean(np.abs(returns))
    name = max(sizes, key=sizes.get)
    if sizes[name] > 100_000 or 0 < sizes[name] < 0.001:
        return f"the largest returns, those of {name}, have a size of {sizes[name]:.3g}"
    return None


def trivial_strategy(subject):
    """Find a simple strategy that succeeds 9 times in 10. No better policy is searched for."""
    with subject.new() as env:
        env.reset(0)
        if isinstance(env, drivers.Vector) or success_in(env.step(env.sample()).info) is None:
            return None
        for name, choose in strategies(env).items():
            failures = 0
            for seed in range(20):
                failures += not play_episode(env, seed, choose)[1]
                if failures > 2:
                    break
            else:
                return f"{name} succeeds in {20 - failures} of 20 episodes"
    return None
