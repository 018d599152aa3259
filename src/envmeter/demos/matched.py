"""A demo target: Gymnasium's Pong, wrapped to do the same work as EnvPool's Pong."""

from typing import Any

import ale_py
import gymnasium
from gymnasium.wrappers import AtariPreprocessing, FrameStackObservation

FIRE = 1


class FireOnReset(gymnasium.Wrapper):
    """Presses FIRE for one frame after a reset, where the game waits for that."""

    def reset(self, **arguments: Any) -> Any:
        self.env.reset(**arguments)
        observation, _, _, _, info = self.env.step(FIRE)
        return observation, info


def pong() -> Any:
    raw = ale_py.AtariEnv(
        "pong", frameskip=1, repeat_action_probability=0.0, max_num_frames_per_episode=108_000
    )
    frames = AtariPreprocessing(FireOnReset(raw), noop_max=30, frame_skip=4, screen_size=84)
    return FrameStackObservation(frames, 4)


gymnasium.register("Pong-v5", entry_point=pong)
