"""An agentic demo with typed actions: look around a panorama, pin a map, and guess where you are.

envmeter throughput envmeter.demos.geography:Geography --episode envmeter.demos.geography:play
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from envmeter.demos import sphere

MAX_ACTIONS = 12
HALF_SCORE_M = 1_000_000


@dataclass(frozen=True)
class Look:
    heading: float
    fov: float = 90.0
    kind: str = "look"


@dataclass(frozen=True)
class Pin:
    latitude: float
    longitude: float
    kind: str = "pin"


@dataclass(frozen=True)
class Guess:
    latitude: float
    longitude: float
    kind: str = "guess"


@dataclass(frozen=True)
class Observation:
    image: sphere.Image | None
    can_pin: bool
    reward: float = 0.0
    done: bool = False
    distance_m: float | None = None


def location(seed: int) -> tuple[float, float]:
    """Return the (latitude, longitude) of the episode with this seed, uniform over the globe."""
    up, around = np.random.default_rng(seed).uniform(-1, 1, 2)
    return math.degrees(math.asin(up)), 180 * float(around)


class Geography:
    """A game of guessing a location from views of its panorama.

    `pin` allows the pin action, and `reveal` draws a map of the answer after the guess.
    """

    def __init__(self, pin: bool = True, reveal: bool = True) -> None:
        self._pin, self._reveal = pin, reveal
        self._seed = -1
        self._actions_left = 0

    def reset(self, seed: int | None = None) -> Observation:
        self._seed = self._seed + 1 if seed is None else seed
        self._place = location(self._seed)
        self._scene = sphere.panorama(self._place[0], np.random.default_rng([self._seed, 1]))
        self._actions_left = MAX_ACTIONS
        return Observation(sphere.view(self._scene, 0, 90), self._pin)

    def step(self, action: Look | Pin | Guess) -> Observation:
        if not self._actions_left:
            raise RuntimeError("the episode is over: call reset")
        self._actions_left -= 1
        if isinstance(action, Look):
            if not 0 < action.fov < 180:
                raise ValueError("fov must be between 0 and 180 degrees")
            image = sphere.view(self._scene, action.heading, action.fov)
            return Observation(image, self._pin, done=not self._actions_left)
        point = (action.latitude, action.longitude)
        if isinstance(action, Pin):
            drawn = sphere.world_map(point) if self._pin else None
            return Observation(drawn, self._pin, done=not self._actions_left)
        self._actions_left = 0
        distance = sphere.distance_m(point, self._place)
        answer = sphere.world_map(point, self._place) if self._reveal else None
        return Observation(answer, self._pin, 0.5 ** (distance / HALF_SCORE_M), True, distance)


def play(env: Any, index: int) -> None:
    """Play a perfect game, in process or on a server. It fails if another game interferes."""
    first = env.reset(seed=index)
    for heading in (0.0, 120.0, 240.0):
        env.step(Look(heading))
    if first.can_pin:
        env.step(Pin(*location(index)))
    last = env.step(Guess(*location(index)))
    if not (last.done and last.distance_m < 10):
        raise AssertionError(f"a perfect guess was scored as {last.distance_m} m off")
