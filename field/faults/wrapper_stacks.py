"""Wrappers that report wrong data about a sound environment. `reports.toml` gives their reports."""

import gymnasium as gym


class EpisodeTotals(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Put each episode's return and length into `info["episode"]`."""

    def __init__(self, env, clears_on_truncation=True):
        gym.utils.RecordConstructorArgs.__init__(self, clears_on_truncation=clears_on_truncation)
        super().__init__(env)
        self.clears_on_truncation = clears_on_truncation
        self.total, self.length, self.truncated = 0.0, 0, False

    def reset(self, *, seed=None, options=None):
        if self.clears_on_truncation or not self.truncated:
            self.total, self.length = 0.0, 0
        return super().reset(seed=seed, options=options)

    def step(self, action):
        observation, reward, terminated, self.truncated, info = super().step(action)
        self.total += info.get("raw_reward", reward)
        self.length += 1
        if terminated or self.truncated:
            info = {**info, "episode": {"r": self.total, "l": self.length}}
        return observation, reward, terminated, self.truncated, info


class RawReward(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Put the reward into `info`, where the statistics read it."""

    def __init__(self, env):
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)

    def step(self, action):
        observation, reward, terminated, truncated, info = super().step(action)
        return observation, reward, terminated, truncated, {**info, "raw_reward": reward}


class ExtractState(gym.vector.VectorWrapper):
    """Take one entry out of a vector's observations, and if fixed, out of its final ones too."""

    def __init__(self, env, fixed):
        super().__init__(env)
        self.fixed = fixed
        self.single_observation_space = env.single_observation_space["state"]
        self.observation_space = env.observation_space["state"]

    def reset(self, *, seed=None, options=None):
        observations, info = super().reset(seed=seed, options=options)
        return observations["state"], info

    def step(self, actions):
        observations, *outcome, info = super().step(actions)
        if self.fixed and "final_obs" in info:
            for row in info["_final_obs"].nonzero()[0]:
                info["final_obs"][row] = info["final_obs"][row]["state"]
        return observations["state"], *outcome, info


def totals_survive_truncation(fixed=False):
    """Return CartPole with totals that only a game over clears. Only good play is truncated."""
    return EpisodeTotals(gym.make("CartPole-v1"), clears_on_truncation=fixed)


def raw_reward_below_frame_skip(fixed=False):
    """Return a stack whose statistics read a reward that was recorded before frames are skipped."""
    env = gym.make("Pendulum-v1")
    if fixed:
        return EpisodeTotals(RawReward(gym.wrappers.MaxAndSkipObservation(env, skip=4)))
    return EpisodeTotals(gym.wrappers.MaxAndSkipObservation(RawReward(env), skip=4))


def final_observation_not_extracted(num_envs=2, fixed=False):
    """Return a vector whose observations are arrays, while its final observations stay dicts."""

    def make_row():
        env = gym.make("CartPole-v1")
        space = gym.spaces.Dict(state=env.observation_space)
        return gym.wrappers.TransformObservation(env, lambda state: {"state": state}, space)

    mode = gym.vector.AutoresetMode.SAME_STEP
    return ExtractState(gym.vector.SyncVectorEnv([make_row] * num_envs, autoreset_mode=mode), fixed)


def flattened_by_wrong_space(fixed=False):
    """Return Blackjack, flattened as if its observation were a box and not three categories."""
    env = gym.wrappers.FlattenObservation(gym.make("Blackjack-v1"))
    if not fixed:
        env.func = lambda observation: gym.spaces.flatten(env.observation_space, observation)
    return env
