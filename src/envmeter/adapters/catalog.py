"""Every API, kind of target and backend by name, as plain data that the parent can read too."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, NamedTuple


class Api(NamedTuple):
    adapter: str
    library: str | None
    """It is tried only if this module is already imported, so detection imports nothing."""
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

SERVER_SCHEMES = ("ws", "wss", "http", "https")

# What comes before the first colon of a target, for libraries with tasks of their own.
SCHEMES = {
    "envpool": "envpool:Task",
    "gymnax": "gymnax:Task",
    "isaaclab": "isaaclab:Task",
    "dm_control": "dm_env:SuiteTask",
    **dict.fromkeys(SERVER_SCHEMES, "openenv.server:Server"),
}


@dataclass(frozen=True)
class Backend:
    builder: str
    lanes: Literal["one", "threads", "processes"] = "one"
    """What `workers` counts."""
    ceiling: bool = False
    """Independent workers: they deliver nothing to one learner."""
    own_code: bool = False
    """Another implementation than the loop's, which may do different work."""
    process_per_env: bool = False
    pooled: bool = False
    """It takes `--batch-size`, `--pool-threads` and `--pool-affinity`."""
    remote: bool = False
    """Its workers are on a cluster's nodes, each with a clock of its own."""

    @property
    def may_differ(self) -> bool:
        """Whether its work may be other than the loop's: other code, or a node's other versions."""
        return self.own_code or self.remote


BACKENDS = {
    "loop": Backend("builders:Loop"),
    "sync": Backend("gymnasium_backends:Sync"),
    "async": Backend("gymnasium_backends:Async", process_per_env=True),
    "native": Backend("builders:Native", own_code=True),
    "envpool": Backend("envpool:SyncBuilder", own_code=True, pooled=True),
    "envpool-async": Backend("envpool:AsyncBuilder", own_code=True, pooled=True),
    "threads": Backend("builders:Independent", "threads", ceiling=True),
    "processes": Backend("builders:Independent", "processes", ceiling=True),
    "ray": Backend("builders:Actors", "processes", ceiling=True, remote=True),
    "sessions": Backend("builders:Sessions", "threads"),
}


def entry(address: str) -> Any:
    """The class at `file:Name` in this package."""
    module, _, name = address.partition(":")
    return getattr(import_module(f"envmeter.adapters.{module}"), name)
