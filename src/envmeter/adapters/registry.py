"""Lists the environment APIs, and finds the adapter for a live object."""

import sys
from typing import Any, NamedTuple

from envmeter.adapters.base import Adapter, event_loop
from envmeter.errors import Unsupported, UsageError, suggest
from envmeter.targets import addresses
from envmeter.targets.signatures import signature_of


class Api(NamedTuple):
    adapter: str
    library: str | None
    """The adapter is tried only if this module is already loaded: detection imports nothing."""
    looked_for: str


# The APIs are listed in the order of detection: the specific before the general.
APIS = {
    "torchrl": Api("torchrl.env:TorchRl", "torchrl", "TorchRL"),
    "torchrl-batch": Api("torchrl.env:TorchRlBatch", "torchrl", ""),
    "isaaclab": Api("isaaclab.env:IsaacEnv", "warp", "Isaac Lab, mjlab"),
    "envpool": Api("envpool:Pool", "envpool", "EnvPool"),
    "ale-vector": Api("ale:AtariVector", "ale_py", "ALE"),
    "supersuit": Api("supersuit:AgentVector", "supersuit", ""),
    "gymnasium-vector": Api("gymnasium.vector:GymnasiumVector", "gymnasium", ""),
    "sb3": Api("sb3:VecEnv", "stable_baselines3", "Stable-Baselines3"),
    "craftax": Api("jax.craftax:Craftax", "craftax", "Craftax"),
    "gymnax": Api("jax.gymnax:Gymnax", "gymnax", "gymnax"),
    "playground": Api("jax.playground:Playground", "mujoco_playground", "MuJoCo Playground"),
    "brax": Api("jax.brax:Brax", "brax", "Brax"),
    "jumanji": Api("jax.jumanji:Jumanji", "jumanji", "Jumanji"),
    "pgx": Api("jax.pgx:Pgx", "pgx", "Pgx"),
    "pettingzoo-aec": Api("pettingzoo:Aec", "pettingzoo", "PettingZoo"),
    "pettingzoo-parallel": Api("pettingzoo:Parallel", "pettingzoo", ""),
    "dm_env": Api("dm_env:DmEnv", "dm_env", "dm_env"),
    "openenv": Api("openenv.in_process:InProcess", "openenv", "OpenEnv"),
    "openenv-session": Api("openenv.server:Remote", "websockets", ""),
    "gem": Api("text.gem:Gem", "gem", "GEM"),
    "textarena": Api("text.textarena:TextArena", "textarena", "TextArena"),
    "reasoning_gym": Api("text.reasoning_gym:ReasoningGym", "reasoning_gym", "reasoning-gym"),
    "verifiers": Api("text.verifiers:Verifiers", "verifiers.v1", "verifiers"),
    "reward-function": Api("rewards.tasks:RewardFunction", "envmeter.adapters.rewards.tasks", ""),
    "compilergym": Api("compilergym:CompilerGym", "compiler_gym", "CompilerGym"),
    "gym": Api("gym:OldGymEnv", None, "the old Gym"),
    "ale": Api("ale:Atari", "ale_py", ""),
    "gymnasium": Api(
        "gymnasium.env:GymnasiumEnv", None, "Gymnasium's API (action_space, reset, step)"
    ),
    "opaque": Api("generic:GenericEnv", None, ""),
}


BY_SHAPE = ("gym", "gymnasium", "opaque")
"""These accept any object with the right attributes, and so may be wrong about it."""


def detect(env: Any) -> str:
    """Return the name of the first adapter that accepts the object."""
    for name, api in APIS.items():
        imported = api.library is None or api.library in sys.modules
        if imported and addresses.in_adapters(api.adapter).accepts(env):
            return name
    raise unknown_api(env)


def check_step_signature(env: Any) -> None:
    """Refuse an object whose `step` we would call wrongly, so that it is not blamed for that."""
    try:
        signature = signature_of(env.step)
    except ValueError:  # Native code has no signature.
        return
    try:
        signature.bind(None)
    except TypeError:
        raise Unsupported(
            f"{type(env).__name__}.step({', '.join(signature.parameters)}) fits no API that "
            "envmeter knows. Name the library's own environment, without your wrapper; or "
            "drive it with --episode, or with an --adapter of your own"
        ) from None


def unknown_api(env: Any) -> UsageError:
    looked_for = ", ".join(api.looked_for for api in APIS.values() if api.looked_for)
    return UsageError(
        f"The target made a {type(env).__name__}, which has no API that envmeter knows. "
        "The simplest fix is to subclass gymnasium.Env, and give it spaces. Or have a function "
        "f(env, index) play one episode, and name it with --episode; or give a --policy, a list "
        "of --actions or an --adapter. "
        f"It looked for: {looked_for}."
    )


def adapt(env: Any, name: str | None) -> Adapter:
    """Wrap a live object in the adapter with this name or address, or in the one detected."""
    name = name or detect(env)
    if name in APIS:
        kind, env = addresses.in_adapters(APIS[name].adapter), event_loop.blocking(env)
    elif ":" in name or name.endswith(addresses.PICKLE_SUFFIX):
        kind = addresses.subclass(name, Adapter, "--adapter")
    else:
        raise UsageError(f"There is no adapter {name!r}.{suggest(name, APIS)}")
    adapter: Adapter = kind(env)
    return adapter
