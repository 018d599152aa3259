"""Small loops that the demonstrations share. They need only NumPy."""

import numpy as np


def started(make, seed=0):
    """Return a new environment after a seeded reset."""
    env = make()
    env.reset(seed=seed)
    return env


def push():
    """Return an action that moves a point mass along both axes."""
    return np.array([0.5, -0.5], np.float32)


def toward_goal(observation):
    """Return the action that steers a point mass to its goal."""
    return np.clip(10 * (observation[2:4] - observation[:2]), -1, 1)


def episode(env, policy=None, seed=None):
    """Play one episode, with random actions by default, and return what each step returned."""
    observation, _ = env.reset(seed=seed)
    env.action_space.seed(seed or 0)
    steps = []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(policy(observation) if policy else env.action_space.sample()))
        observation = steps[-1][0]
    return steps


def episode_return(steps):
    return sum(step[1] for step in steps)


def differ(first, second):
    return not np.array_equal(first, second)
