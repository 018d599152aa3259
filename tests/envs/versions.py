"""One small environment, with switches for changes to it and for rewrites that change nothing."""

import random

import gymnasium
import numpy as np
from gymnasium import spaces


class Boat(gymnasium.Env):
    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
    action_space = spaces.Discrete(3)

    def __init__(self, start=1.0, gust=0.0, length=12, **switches):
        self.start, self.gust, self.length, self.has = start, gust, length, switches.get
        self.own, self.age = random.Random(), 0

    def draw(self):
        return 2 * (self.own if self.has("own_generator") else self.np_random).random() - 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None and not self.has("unseeded"):
            self.own.seed(seed)
        self.debt = self.has("remembers") and 0 < self.age < self.length
        self.place, self.age = self.start * self.draw() if self.start else 0.0, 0
        self.treasure = self.draw() if self.has("treasure") else 0.0
        return self.observe(), {}

    def step(self, action):
        push = (int(action) - 1) * self.has("rudder", 1)
        self.place += 0.1 * push + (self.gust and self.gust * self.draw())
        if self.has("chaos"):
            self.place = 3.9 * (part := abs(self.place) % 1) * (1 - part)
        if self.has("float32"):
            self.place = float(np.float32(self.place))
        self.age += 1
        over = self.age >= self.length
        reward = self.treasure - abs(self.place) - self.has("fuel", 0.5) * abs(push)
        reward += over * self.has("bonus", 0) - bool(self.debt)
        flags = (over, False) if self.has("terminates") else (False, over)
        if self.has("sinks") and self.draw() > 1 - 2 * self.has("sinks"):
            flags = True, False
        return self.observe(), reward, *flags, {"depth": self.has("depth", 3)}

    def observe(self):
        place = self.place * self.has("scale", 1)
        if self.has("camera"):
            image = np.zeros((40, 40, 3), np.uint8)
            image[self.age % 40, 7] = self.has("camera")
            return {"camera": image, "place": place, "log": f"{self.has('log', 'Day')} {self.age}"}
        if size := self.has("wide"):
            seen = np.full(size, 1.0 + self.age)
            seen[0], seen[self.has("zero_from", size) :] = place, 0
            return seen
        seen = [place, self.age / 10][: self.has("sensors", 2)]
        return seen if self.has("as_list") else np.array(seen)


class Fleet(gymnasium.vector.VectorEnv):
    """A vector form of `Boat(start=0)`. With `swapped`, it is a faulty one."""

    metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}
    single_observation_space, single_action_space = Boat.observation_space, Boat.action_space

    def __init__(self, num_envs=1, start=0, swapped=False):
        self.num_envs, self.order = num_envs, slice(None, None, -1 if swapped else 1)
        self.action_space = gymnasium.vector.utils.batch_space(Boat.action_space, num_envs)

    def reset(self, *, seed=None, options=None):
        self.place, self.age = np.zeros(self.num_envs), 0
        return self.observe(), {}

    def step(self, actions):
        no = np.zeros(self.num_envs, bool)
        if self.age == 12:
            return self.reset()[0], np.zeros(self.num_envs), no, no, {}
        self.place, self.age = self.place + 0.1 * (actions - 1), self.age + 1
        rewards = -abs(self.place) - 0.5 * abs(actions - 1)
        return self.observe(), rewards, no, no | (self.age == 12), {}

    def observe(self):
        return np.stack([self.place, np.full(self.num_envs, self.age / 10)][self.order], axis=1)


def same_step_vector(num_envs=1, **switches):
    boats = [lambda: Boat(**switches)] * num_envs
    return gymnasium.vector.SyncVectorEnv(boats, autoreset_mode="SameStep")


def steer_at_random(observation):
    return random.SystemRandom().randrange(3)


def sail(env, index):
    env.reset(seed=index)
    while not env.step(2)[3]:
        pass


gymnasium.register(
    "Boat-v0", Boat, vector_entry_point=Fleet, kwargs={"start": 0}, disable_env_checker=True
)
