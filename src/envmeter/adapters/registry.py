"""Lists the environment APIs, and finds the adapter for a live object."""

import sys
from typing import Any, NamedTuple

from envmeter.adapters.base import Adapter
from envmeter.errors import UsageError, suggest
from envmeter.targets import addresses


class Api(NamedTuple):
    adapter: str
    library: str | None
    """The adapter is tried only if this module is already loaded: detection imports nothing."""
    looked_for: str


# In the order of detection: the specific before the general.
APIS = {
    "isaaclab": Api("isaaclab:IsaacEnv", "isaaclab", "an Isaac Lab task"),
    "envpool": Api("envpool:Pool", "envpool", "an EnvPool"),
    "ale-vector": Api("ale:AtariVector", "ale_py", "ALE's vector environment"),
    "gymnasium-vector": Api("gymnasium.vector:GymnasiumVector", "gymnasium", "a Gymnasium vector"),
    "sb3": Api("sb3:VecEnv", "stable_baselines3", "a Stable-Baselines3 VecEnv"),
    "gymnax": Api("gymnax:Gymnax", "gymnax", "a gymnax environment"),
    "pettingzoo-aec": Api("pettingzoo:Aec", "pettingzoo", "a PettingZoo AECEnv"),
    "pettingzoo-parallel": Api("pettingzoo:Parallel", "pettingzoo", "a PettingZoo ParallelEnv"),
    "dm_env": Api("dm_env:DmEnv", "dm_env", "a dm_env Environment"),
    "openenv": Api("openenv.in_process:InProcess", "openenv", "an OpenEnv Environment"),
    "openenv-session": Api("openenv.server:Remote", "websockets", ""),
    "gym": Api("gym:OldGymEnv", None, "the old Gym API (action_space, reset without a seed)"),
    "ale": Api("ale:Atari", "ale_py", ""),
    "gymnasium": Api(
        "gymnasium.env:GymnasiumEnv", None, "Gymnasium's API (action_space, reset, step)"
    ),
    "opaque": Api("generic:GenericEnv", None, ""),
}


def detect(env: Any) -> str:
    """The name of the first adapter that accepts the object."""
    for name, api in APIS.items():
        imported = api.library is None or api.library in sys.modules
        if imported and addresses.in_adapters(api.adapter).accepts(env):
            return name
    raise unknown_api(env)


def unknown_api(env: Any) -> UsageError:
    looked_for = "; ".join(api.looked_for for api in APIS.values() if api.looked_for)
    return UsageError(
        f"The target made a {type(env).__name__}, which has no API that envmeter knows. "
        f"It looked for: {looked_for}. For any other object with reset and step, give a script "
        "with --episode or a list with --actions; or bring an adapter with --adapter."
    )


def adapt(env: Any, name: str | None) -> Adapter:
    """Wrap a live object in the adapter with this name or address, or in the one detected."""
    name = name or detect(env)
    if name in APIS:
        kind = addresses.in_adapters(APIS[name].adapter)
    elif ":" in name or name.endswith(addresses.PICKLE_SUFFIX):
        kind = addresses.subclass(name, Adapter, "--adapter")
    else:
        raise UsageError(f"There is no adapter {name!r}.{suggest(name, APIS)}")
    adapter: Adapter = kind(env)
    return adapter
