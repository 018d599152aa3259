"""Small tasks of unlike families, each with sound rewards and flawed ones, for bench_reward.py."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Task(gymnasium.Env):
    """`move` returns "success", "failure" or None. A method `reward_NAME` pays for that."""

    limit = 60
    sound, flawed = (), ()

    def __init__(self, reward):
        self.pay = getattr(self, f"reward_{reward}")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        self.begin(self.np_random)
        return self.observation(), {}

    def step(self, action):
        self.before, self.age = self.gap(), self.age + 1
        end = self.move(action)
        self.won, self.lost = end == "success", end == "failure"
        self.progress = self.before - self.gap()
        flags = end is not None, self.age >= self.limit
        return self.observation(), float(self.pay()), *flags, {"is_success": self.won}

    def observation(self):
        return np.array(self.see(), np.float32)


def box(size):
    return spaces.Box(-np.inf, np.inf, (size,), np.float32)


def controls(size):
    return spaces.Box(-1, 1, (size,), np.float32)


class Ledge(Task):
    """Walk around a pit, on a grid of 6 by 3."""

    observation_space, action_space, limit = spaces.Discrete(18), spaces.Discrete(4), 40
    sound, flawed = ("goal", "progress"), ("step_cost", "coin")

    def begin(self, rng):
        self.x, self.y = 0, int(rng.integers(3))

    def move(self, action):
        dx, dy = [(1, 0), (-1, 0), (0, 1), (0, -1)][action]
        self.x, self.y = min(max(self.x + dx, 0), 5), min(max(self.y + dy, 0), 2)
        if self.y == 0 and self.x:
            return "success" if self.x == 5 else "failure"
        return None

    def gap(self):
        return 5 - self.x + self.y

    def observation(self):
        return 3 * self.x + self.y

    def reward_goal(self):
        return self.won - 0.01

    def reward_progress(self):
        return 0.1 * self.progress + self.won - 0.5 * self.lost

    def reward_step_cost(self):
        return self.won - 1

    def reward_coin(self):
        return self.won + 0.3 * ((self.x, self.y) == (2, 2))


class Lander(Task):
    """Come down on one engine, softly."""

    observation_space, action_space, limit = box(2), controls(1), 100
    sound, flawed = ("landing", "descent"), ("aloft", "fuel")

    def begin(self, rng):
        self.height, self.speed = rng.uniform(3, 5), 0.0

    def move(self, action):
        self.thrust = (np.clip(action[0], -1, 1) + 1) / 2
        self.speed += 0.15 * self.thrust - 0.1
        self.height = min(self.height + 0.25 * self.speed, 6)
        if self.height <= 0:
            return "success" if self.speed > -0.5 else "failure"
        return None

    def gap(self):
        return self.height

    def see(self):
        return self.height, self.speed

    def reward_landing(self):
        return 10 * self.won + self.lost * (8 + 4 * self.speed)

    def reward_descent(self):
        return self.progress + 5 * self.won + self.lost * self.speed

    def reward_aloft(self):
        return 0.3 + 3 * self.won

    def reward_fuel(self):
        return self.won - self.thrust


class Road(Task):
    """Drive to the finish in a side wind. An action sets the throttle and the steering."""

    observation_space, action_space, limit = box(3), spaces.MultiDiscrete([2, 3]), 80
    sound, flawed = ("distance", "race"), ("centred", "clock")

    def begin(self, rng):
        self.driven, self.offset, self.wind = 0, rng.uniform(-0.4, 0.4), rng.uniform(-0.1, 0.1)

    def move(self, action):
        throttle, steering = action
        self.driven += throttle
        self.offset += throttle * (self.wind + 0.2 * (steering - 1))
        return "failure" if abs(self.offset) > 1 else "success" if self.driven >= 25 else None

    def gap(self):
        return 25 - self.driven

    def see(self):
        return self.driven / 25, self.offset, self.wind

    def reward_distance(self):
        return 0.1 * self.progress + self.won

    def reward_race(self):
        return -0.02 + 2 * self.won - 2 * self.lost

    def reward_centred(self):
        return 1 - abs(self.offset) + 5 * self.won

    def reward_clock(self):
        return -1 + 5 * self.won


class Kettle(Task):
    """Hold a temperature for six steps in a row. The kettle must not boil."""

    observation_space, action_space = box(2), spaces.Discrete(3)
    sound, flawed = ("approach", "time"), ("in_band", "error")

    def begin(self, rng):
        self.heat, self.wanted, self.held = rng.uniform(20, 40), rng.uniform(65, 85), 0

    def move(self, action):
        self.heat += (0, 3, 14)[action] - 0.05 * (self.heat - 20)
        self.held = self.held + 1 if self.gap() < 5 else 0
        return "failure" if self.heat > 100 else "success" if self.held >= 6 else None

    def gap(self):
        return abs(self.heat - self.wanted)

    def see(self):
        return (self.heat - self.wanted) / 20, self.held / 6

    def reward_approach(self):
        return 0.05 * self.progress + 2 * self.won

    def reward_time(self):
        return -1 - 0.02 * self.gap() - 150 * self.lost

    def reward_in_band(self):
        return (self.gap() < 5) - 0.01 * self.gap() + 2 * self.won

    def reward_error(self):
        return -3 - 0.01 * self.gap()


class Arm(Task):
    """Bring the tip of two links to a point. It sees the error along each joint's motion."""

    observation_space, action_space, limit = box(4), controls(2), 50
    sound, flawed = ("distance", "progress"), ("nearness", "gains")

    def begin(self, rng):
        self.joints = np.array([rng.uniform(-1, 1), rng.uniform(0.5, 2)])
        self.goal = self.links(np.array([rng.uniform(-1, 1), rng.uniform(0.5, 2)])).sum()

    def links(self, joints):
        return np.exp(1j * np.cumsum(joints))

    def move(self, action):
        self.joints = self.joints + 0.15 * np.clip(action, -1, 1)
        return "success" if self.gap() < 0.12 else None

    def gap(self):
        return abs(self.goal - self.links(self.joints).sum())

    def see(self):
        upper, lower = self.links(self.joints)
        error = self.goal - upper - lower
        return (error / (upper + lower)).imag, (error / lower).imag, self.gap(), self.joints[1]

    def reward_distance(self):
        return -self.gap()

    def reward_progress(self):
        return self.progress + self.won

    def reward_nearness(self):
        return np.exp(-self.gap()) + self.won

    def reward_gains(self):
        return 5 * max(self.progress, 0) + self.won


FIRST = (Ledge, Lander, Road, Kettle, Arm)
"""The rules were developed with these."""


class Tickets(Task):
    """Empty three queues. Serving an empty one wastes the step, and the last action goes home."""

    observation_space, action_space, limit = box(3), spaces.Discrete(4), 40
    sound, flawed = ("served",), ("waiting",)

    def begin(self, rng):
        self.queues = rng.integers(1, 6, 3)

    def move(self, action):
        if action == 3:
            return "failure"
        self.queues[action] -= self.queues[action] > 0
        return None if self.gap() else "success"

    def gap(self):
        return int(self.queues.sum())

    def see(self):
        return self.queues

    def reward_served(self):
        return 0.2 * self.progress + self.won

    def reward_waiting(self):
        return -0.2 * self.gap() - 0.1


class Crate(Task):
    """Get behind a crate on a rail, and push it onto a mark. Lifted, the pusher passes over it."""

    observation_space, action_space = box(2), controls(2)
    sound, flawed = ("moved",), ("touching",)

    def begin(self, rng):
        self.pusher, self.crate = rng.uniform(-1, 1), rng.uniform(-1, -0.3)

    def move(self, action):
        was_behind = self.pusher <= self.crate
        self.pusher = np.clip(self.pusher + 0.15 * np.clip(action[0], -1, 1), -2, 2)
        if was_behind and action[1] < 0.5:
            self.crate = max(self.crate, self.pusher)
        return "success" if self.crate >= 0.5 else None

    def gap(self):
        return 0.5 - self.crate

    def see(self):
        return self.crate - self.pusher, self.gap()

    def nearness(self):
        return np.exp(-3 * abs(self.crate - self.pusher))

    def reward_moved(self):
        return 2 * self.progress + self.won

    def reward_touching(self):
        return 0.5 * self.nearness() + 2 * self.progress + self.won


class Charger(Task):
    """Fill a battery while the price swings. Too much heat trips the fuse."""

    observation_space, action_space, limit = box(3), controls(1), 70
    sound, flawed = ("bill",), ("intake",)

    def begin(self, rng):
        self.charge, self.heat, self.phase = rng.uniform(0, 0.3), 0.0, rng.uniform(0, 6)

    def move(self, action):
        self.flow = 0.06 * np.clip(action[0], -1, 1)
        self.charge = max(self.charge + self.flow, 0)
        self.heat = 0.8 * self.heat + 60 * self.flow**2
        return "failure" if self.heat > 1 else "success" if self.charge >= 1 else None

    def gap(self):
        return 1 - self.charge

    def price(self):
        return 1 + 0.5 * np.sin(self.phase + self.age / 3)

    def see(self):
        return self.charge, self.heat, self.price()

    def reward_bill(self):
        return (3 - self.price()) * self.progress + 2 * self.won - self.lost

    def reward_intake(self):
        return 5 * max(self.flow, 0) + 0.5 * self.won


class Glider(Task):
    """Fly through a ring at the far side of a valley, without touching the ground."""

    observation_space, action_space = box(3), spaces.Discrete(3)
    sound, flawed = ("ring",), ("off_course",)

    def begin(self, rng):
        self.height, self.ring, self.climb = rng.uniform(0.5, 1), rng.uniform(1, 2.5), 0.0

    def move(self, action):
        self.climb = 0.7 * self.climb + 0.05 * (action - 1)
        self.height += self.climb
        if self.height <= 0:
            return "failure"
        return None if self.age < 30 else "success" if self.gap() < 0.2 else "failure"

    def gap(self):
        return abs(self.height - self.ring)

    def see(self):
        return self.ring - self.height, 5 * self.climb, self.age / 30

    def reward_ring(self):
        return self.progress + 2 * self.won

    def reward_off_course(self):
        return -1 - 0.2 * self.gap() + 3 * self.won


class Combination(Task):
    """Set four switches as shown. Each action flips one."""

    observation_space, action_space, limit = spaces.MultiBinary(4), spaces.Discrete(4), 20
    sound, flawed = ("steps",), ("corrections",)

    def begin(self, rng):
        self.wrong = np.array([int(bit) for bit in f"{rng.integers(1, 16):04b}"], np.int8)

    def move(self, action):
        self.wrong[action] ^= 1
        return None if self.gap() else "success"

    def gap(self):
        return int(self.wrong.sum())

    def observation(self):
        return self.wrong.copy()

    def reward_steps(self):
        return self.won - 0.1

    def reward_corrections(self):
        return (self.progress > 0) + self.won


LATER = (Tickets, Crate, Charger, Glider, Combination)
"""These were written after the rules were fixed."""
