"""Environments whose rewards are known by construction."""

from gymnasium import spaces

from envs.known import Walk


class Levers(Walk):
    """`pay` and `twin` pay 1 more than the rest, and `idle` does nothing."""

    action_names = ("idle", "pay", "twin", "other")

    def __init__(self, length=1000):
        super().__init__(length)
        self.action_space = spaces.Discrete(4)

    def step(self, action):
        if action == 0:
            return self.observe(), 0.0, False, False, {}
        observation, _, ended, *_ = super().step(1 if action < 3 else 2)
        luck = self.np_random.normal(size=2)
        reward = 1 + luck[0] if action < 3 else luck[1]
        return observation, reward, ended, False, {"score": {"bonus": 5.0 * (action == 3)}}


class Delayed(Walk):
    """An action is paid two steps later."""

    def __init__(self):
        super().__init__(length=1000)

    def reset(self, *, seed=None, options=None):
        self.owed = [0.0, 0.0]
        return super().reset(seed=seed)

    def reward(self, action):
        self.owed.append(float(action))
        return self.owed.pop(0)


class Linear(Walk):
    def __init__(self, kind):
        super().__init__(length=1000)
        box, multi = spaces.Box(-1, 1, (2,)), spaces.MultiDiscrete([2, 3])
        self.action_space = {"box": box, "multi": multi, "dict": spaces.Dict(a=box, b=multi)}[kind]

    def step(self, action):
        assert self.action_space.contains(action)
        parts = action["a"] if isinstance(action, dict) else action
        return super().step(0)[0], 3.0 * parts[0], False, False, {}


class Levels(Walk):
    tasks = ("flat", "rich", "=evil/../x")
    task_arg = "level"

    def __init__(self):
        super().__init__(length=1000)

    def reset(self, *, seed=None, options=None):
        self.pay = {"flat": 0, "rich": 2}.get((options or {}).get("level"), 1)
        if (options or {}).get("level") == "broken":
            raise KeyError("no such level")
        return super().reset(seed=seed)

    def reward(self, action):
        return float(self.pay * action)
