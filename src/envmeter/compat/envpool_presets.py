"""The tasks of EnvPool's own benchmark, with both sides set up to do the same work."""

from typing import Any, NamedTuple

from envmeter.errors import UsageError
from envmeter.options import choice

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


def throughput_arguments(given: dict[str, Any], cores: int) -> dict[str, Any]:
    """Turn the arguments of `compare --preset` into those of `throughput`."""
    preset = PRESETS[choice("preset", given["preset"], PRESETS)]
    sided = (name for name in given if name.startswith(("base", "new")))
    if any(given[name] for name in ("target", "against", "gate", "strict", *sided)):
        raise UsageError("--preset has its own target and no sides: leave those options out.")
    # Every backend gets the same number of environments: three per slot of the async batch.
    defaults = {"target": preset.target, "backend": preset.backends, "envs": 3 * max(cores, 4)}
    return defaults | {name: value for name, value in given.items() if value is not None}
