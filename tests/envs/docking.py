"""A boat has to reach a buoy. `Docking` is sound, and each `flaw` is one fault of design."""

import gymnasium
import numpy as np
from gymnasium import spaces

LIMIT = 25


class Docking(gymnasium.Env):
    observation_space = spaces.Dict(
        boat=spaces.Box(-3, 3, (2,), np.float64), buoy=spaces.Box(-3, 3, (2,), np.float64)
    )
    action_space = spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self, flaw=None):
        self.flaw = flaw

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.boat, self.buoy = self.np_random.uniform(-1, 1, (2, 2))
        self.start, self.age = self.boat, 0
        return self._observe(), {}

    def step(self, action):
        thrust = {"one engine": [1, 0], "no engine": [0, 0]}.get(self.flaw, 1) * np.asarray(action)
        before, self.boat = self._gap(), np.clip(self.boat + 0.2 * thrust, -3, 3)
        self.age += 1
        gap = self._gap()
        docked = gap < 0.2
        shaping = {
            "fuel costs": -1.0,
            "paid for nearness": 2 - gap,
            "free to go back": 5 * max(before - gap, 0),
        }.get(self.flaw, before - gap)
        aground = self.flaw == "fuel costs" and np.abs(self.boat).max() > 1.0
        reward = (shaping + 0.5 * docked) * (1e8 if self.flaw == "huge" else 1)
        info = {"is_success": docked, "reward_shaping": shaping, "reward_docking": 0.5 * docked}
        return self._observe(), reward, bool(docked or aground), self.age >= LIMIT, info

    def _gap(self):
        return float(np.linalg.norm(self.boat - self.buoy))

    def _observe(self):
        boat = self.start if self.flaw == "frozen" else self.boat
        return {"boat": boat.copy(), "buoy": 0 * boat if self.flaw == "fog" else self.buoy.copy()}


def steer(observation):
    return np.clip(5 * (observation["buoy"] - observation["boat"]), -1, 1).astype(np.float32)


class Doors(gymnasium.Env):
    """One door is locked, and the observation says which pays. Trying the locked one raises."""

    observation_space = spaces.Discrete(3)
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        return self._draw()

    def step(self, action):
        assert action != self.locked
        reward, self.age = float(action == self.paying), self.age + 1
        observation, info = self._draw()
        return observation, reward, False, self.age >= 10, info

    def _draw(self):
        self.paying, self.locked = self.np_random.permutation(3)[:2]
        return int(self.paying), {"action_mask": (np.arange(3) != self.locked).astype(np.int8)}


class FailsLate(gymnasium.Wrapper):
    """CartPole, whose reward is NaN once the pole has stood for longer than random play manages."""

    def __init__(self):
        super().__init__(gymnasium.make("CartPole-v1", max_episode_steps=200))

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, np.nan if self.env._elapsed_steps > 180 else reward, *rest


class Downhill(gymnasium.Env):
    """Going right six times wins, whatever is seen."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    observation_space = spaces.Box(0, 6, (1,), np.float32)
    action_space = spaces.Discrete(2)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        self.place = self.age = 0
        return np.float32([0]), {}

    def step(self, action):
        self.place, self.age = self.place + int(action), self.age + 1
        won = self.place == 6
        return np.float32([self.place]), won - 0.1, won, self.age >= 8, {"success": won}

    def render(self):
        return np.full((500, 900, 3), 40 * self.place, np.uint8)


def corridor():
    return gymnasium.vector.SyncVectorEnv([Doors] * 8, autoreset_mode="SameStep")
