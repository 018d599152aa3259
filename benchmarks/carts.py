"""A pole on a cart in windy weather, with changes planted in it, and rewrites that are faithful."""

import math
import random

import gymnasium
import numpy as np

USUAL = {
    "gravity": 9.8,
    "force": 10.0,
    "tau": 0.02,
    "pole": 0.5,
    "mass": 0.1,
    "friction": 0.0,
    "wind": 0.0,
    "start": 0.05,
    "push_sign": 1,
    "delay": False,
    "euler": True,
    "speed_limit": math.inf,
    "angle_limit": 0.21,
    "track": 2.4,
    "limit": 40,
    "alive": 1.0,
    "fall": -1.0,
    "effort": 0.1,
    "lean": 0.5,
    "drift": 0.2,
    "bonus": 2.0,
    "reward_scale": 1.0,
    "reward_clip": math.inf,
    "pay_before": False,
    "flags": "usual",
    "scale": (1, 1, 1, 1),
    "shift": (0, 0, 0, 0),
    "order": (0, 1, 2, 3),
    "clip": math.inf,
    "stale": False,
    "decimals": None,
}
CHANGES = {
    "reward": {
        "alive 1% more": {"alive": 1.01},
        "no fall penalty": {"fall": 0.0},
        "free effort": {"effort": 0.0},
        "lean 10% dearer": {"lean": 0.55},
        "drift sign": {"drift": -0.2},
        "no bonus at the limit": {"bonus": 0.0},
        "doubled": {"reward_scale": 2.0},
        "clipped": {"reward_clip": 1.0},
        "paid for the state before": {"pay_before": True},
        "fall penalty 10% more": {"fall": -1.1},
    },
    "flag": {
        "the limit terminates": {"flags": "limit terminates"},
        "a fall truncates": {"flags": "fall truncates"},
        "both flags at the limit": {"flags": "both"},
        "no limit": {"limit": 10**9},
        "limit one later": {"limit": 41},
        "limit halved": {"limit": 20},
        "angle 15% wider": {"angle_limit": 0.24},
        "angle 2% wider": {"angle_limit": 0.214},
        "short track": {"track": 0.2},
        "never falls": {"angle_limit": 1e9},
    },
    "sensor": {
        "speed 1% larger": {"scale": (1, 1.01, 1, 1)},
        "angle in degrees": {"scale": (1, 1, 57.3, 1)},
        "position's sign": {"scale": (-1, 1, 1, 1)},
        "dead spin": {"scale": (1, 1, 1, 0)},
        "position offset": {"shift": (0.01, 0, 0, 0)},
        "position and angle swapped": {"order": (2, 1, 0, 3)},
        "speeds swapped": {"order": (0, 3, 2, 1)},
        "clipped": {"clip": 1.5},
        "one step stale": {"stale": True},
        "two decimals": {"decimals": 2},
    },
    "dynamics": {
        "gravity 9.81": {"gravity": 9.81},
        "force 5% larger": {"force": 10.5},
        "time step 10% longer": {"tau": 0.022},
        "pole 10% longer": {"pole": 0.55},
        "friction": {"friction": 0.5},
        "actions reversed": {"push_sign": -1},
        "actions delayed": {"delay": True},
        "semi-implicit Euler": {"euler": False},
        "starts twice as wide": {"start": 0.1},
        "speed limit": {"speed_limit": 1.0},
    },
}
SOURCES = ("usual", "python", "mt19937", "philox", "reversed", "one by one", "skips", "normal cdf")
STYLES = ("usual", "float32", "lists", "float32 reward", "reordered")


class Cart(gymnasium.Env):
    """`source` is where its random numbers come from, and `style` how it does the same sums."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (4,))
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, source="usual", style="usual", **changes):
        vars(self).update(USUAL | changes)
        self.source, self.style = source, style
        self.number = np.float32 if style == "float32" else float

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None or not hasattr(self, "own"):
            bits = {"mt19937": np.random.MT19937, "philox": np.random.Philox}.get(self.source)
            self.own = np.random.Generator(bits(seed)) if bits else random.Random(seed)
        self.state = [self.number(self.start * (2 * each - 1)) for each in self.uniform(4)]
        self.age = self.waiting = 0
        return self.observe(self.state), {}

    def uniform(self, count):
        draw = self.np_random
        if self.source in ("python", "mt19937", "philox"):
            return [self.own.random() for _ in range(count)]
        if self.source == "normal cdf":
            return [(1 + math.erf(each / 2**0.5)) / 2 for each in draw.normal(size=count)]
        if self.source == "one by one":
            return [draw.random() for _ in range(count)]
        if self.source == "skips":
            return draw.random(count + 1)[1:]
        return 1 - draw.random(count)[::-1] if self.source == "reversed" else draw.random(count)

    def step(self, action):
        push, before = (int(action) - 1) * self.push_sign, self.state
        if self.delay:
            push, self.waiting = self.waiting, push
        gust = self.wind * (2 * self.uniform(1)[0] - 1) if self.wind else 0.0
        self.state = list(map(self.number, self.moved(self.force * push + gust)))
        self.age += 1
        fell = abs(self.state[2]) > self.angle_limit or abs(self.state[0]) > self.track
        late = self.age >= self.limit
        reward = self.reward(before if self.pay_before else self.state, push, fell, late)
        flags = {
            "usual": (fell, late),
            "limit terminates": (fell or late, False),
            "fall truncates": (False, fell or late),
            "both": (fell or late, late),
        }[self.flags]
        return self.observe(before if self.stale else self.state), reward, *map(bool, flags), {}

    def moved(self, force):
        x, speed, angle, spin = self.state
        sine, cosine, total = math.sin(angle), math.cos(angle), 1 + self.mass
        push = (force + self.mass * self.pole * spin**2 * sine - self.friction * speed) / total
        lever = self.pole * (4 / 3 - self.mass * cosine**2 / total)
        if self.style == "reordered":
            turn = self.gravity * sine / lever - cosine * push / lever
        else:
            turn = (self.gravity * sine - cosine * push) / lever
        faster = speed + self.tau * (push - self.mass * self.pole * turn * cosine / total)
        faster, spun = max(min(faster, self.speed_limit), -self.speed_limit), spin + self.tau * turn
        moving, turning = (speed, spin) if self.euler else (faster, spun)
        return x + self.tau * moving, faster, angle + self.tau * turning, spun

    def reward(self, state, push, fell, late):
        reward = self.alive - self.effort * abs(push) - self.lean * abs(state[2])
        reward += self.drift * state[1] + self.fall * fell + self.bonus * (late and not fell)
        reward = min(reward * self.reward_scale, self.reward_clip)
        return np.float32(reward) if self.style == "float32 reward" else float(reward)

    def observe(self, state):
        seen = [
            state[i] * a + b for i, a, b in zip(self.order, self.scale, self.shift, strict=True)
        ]
        seen = [max(min(each, self.clip), -self.clip) for each in seen]
        seen = seen if self.decimals is None else [round(each, self.decimals) for each in seen]
        return list(map(float, seen)) if self.style == "lists" else np.array(seen, np.float32)
