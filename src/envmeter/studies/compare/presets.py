"""The tasks of EnvPool's own benchmark, with both sides set up to do the same work."""

from typing import NamedTuple

_ALL = ("sync", "async", "envpool", "envpool-async")


class Preset(NamedTuple):
    target: str
    backends: tuple[str, ...]


PRESETS = {
    "atari": Preset("envmeter.demos.matched:Pong-v5", _ALL),
    "mujoco": Preset("Ant-v5", _ALL),
    "box2d": Preset("LunarLander-v3", _ALL),
    "procgen": Preset("envpool:CoinrunEasy-v0", _ALL[2:]),
}


def envs_for(cores: int) -> int:
    """The same count for every row, and three for each place in the asynchronous batch."""
    return 3 * max(cores, 4)
