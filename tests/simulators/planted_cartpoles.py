"""Subclasses of Isaac Lab's cart-pole, each with one fault."""

import gymnasium
from isaaclab_tasks.core.cartpole.cartpole_direct_env import CartpoleEnv


class GivesNan(CartpoleEnv):
    def _get_rewards(self):
        rewards = super()._get_rewards()
        if self.episode_length_buf[-1] == 20:
            rewards[-1] = float("nan")
        return rewards


class StopsAllCarts(CartpoleEnv):
    def _reset_idx(self, env_ids):
        super()._reset_idx(env_ids)
        self.cartpole.write_joint_velocity_to_sim_index(velocity=0.5 * self.joint_vel)


for kind in (GivesNan, StopsAllCarts):
    settings = gymnasium.spec("Isaac-Cartpole-Direct").kwargs
    gymnasium.register(kind.__name__, kind, kwargs=settings, disable_env_checker=True)
