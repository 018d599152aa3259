"""Adapters for the Arcade Learning Environment (Atari): single environments and ALE's vector."""

import sys
from dataclasses import replace
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.adapters.gymnasium.env import GymnasiumEnv
from envmeter.adapters.gymnasium.vector import GymnasiumVector
from envmeter.errors import Unsupported
from envmeter.model import Work
from envmeter.targets.signatures import signature_of

_VECTOR_DETAILS = {
    "repeat_action_probability": "sticky actions",
    "reward_clipping": "reward clipping",
    "noop_max": "no-ops at reset",
    "use_fire_reset": "FIRE at reset",
    "episodic_life": "episodic life",
}


class Atari(GymnasiumEnv):
    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(wrappers.layers(env)[-1], _class("AtariEnv"))

    def describe(self) -> Work:
        work, stack = super().describe(), wrappers.layers(self.env)
        ale, names = stack[-1].ale, " ".join(work.wrappers or ())
        frames = ale.getInt("max_num_frames_per_episode")
        limits = [work.episode_limit, work.frame_skip and frames // work.frame_skip]
        life_loss = any(wrappers.own_attribute(layer, "terminal_on_life_loss") for layer in stack)
        details = {
            "sticky actions": round(ale.getFloat("repeat_action_probability"), 6),
            "reward clipping": "ClipReward" in names,
            "no-ops at reset": max(
                wrappers.own_attribute(layer, "noop_max") or 0 for layer in stack
            ),
            "FIRE at reset": "Fire" in names,
            "episodic life": "EpisodicLife" in names or life_loss,
        }
        if "AtariPreprocessing" in names or "WarpFrame" in names:
            details["area resize"] = True
        return replace(work, episode_limit=min(filter(None, limits), default=0), details=details)


class AtariVector(GymnasiumVector):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        # Read the attribute, since all instances of the class share one `metadata`.
        self.autoreset = env.unwrapped.autoreset_mode.value
        self.resets_within_step = self.autoreset == "SameStep"
        if env.unwrapped.batch_size != self.size:
            raise Unsupported("ALE's vector can hang with a batch_size: leave that argument out")

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(getattr(env, "unwrapped", None), _class("AtariVectorEnv"))

    def describe(self) -> Work:
        """Describe the work. The vector stores no arguments, so they are known only for an id."""
        work, spec = replace(super().describe(), wrappers=None), self.env.unwrapped.spec
        if spec is None:
            return replace(work, frame_skip=self._observed_frame_skip(), episode_limit=None)
        parameters = signature_of(type(self.env.unwrapped)).parameters
        arguments = {
            name: parameter.default for name, parameter in parameters.items()
        } | spec.kwargs
        skip, frames = arguments["frameskip"], arguments["max_num_frames_per_episode"]
        details = {name: arguments[key] for key, name in _VECTOR_DETAILS.items()}
        return replace(work, frame_skip=skip, episode_limit=frames // skip, details=details)

    def _observed_frame_skip(self) -> int:
        self.reset()
        self.choose, before = self.random_actions(0), int(self._info["frame_number"][0])
        self.advance(1)
        return int(self._info["frame_number"][0]) - before


def _class(name: str) -> Any:
    """Return a class of `ale_py`. If an older release lacks it, `()` matches no instance."""
    return getattr(sys.modules["ale_py"], name, ())
