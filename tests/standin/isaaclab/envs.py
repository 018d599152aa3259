import gymnasium
import torch

from isaaclab import called, calls


class DirectRLEnv(gymnasium.Env):
    max_episode_length = 5

    def __init__(self, cfg):
        assert "make" not in calls, "one environment a process"
        called("make", after="launch", envs=cfg.scene.num_envs, seed=cfg.seed, on=cfg.sim.device)
        self.cfg, self.num_envs, self.device = cfg, cfg.scene.num_envs, cfg.sim.device
        box = gymnasium.spaces.Box(-float("inf"), float("inf"), (2,))
        self.single_action_space = self.single_observation_space = box
        self.age = torch.zeros(self.num_envs)

    def reset(self, seed=None, options=None):
        self.age[:] = 0  # Fails outside inference mode once a step has replaced the tensor.
        return {"policy": torch.zeros(self.num_envs, 2)}, {}

    def step(self, action):
        assert torch.is_inference_mode_enabled()
        assert (action.dtype, action.shape) == (torch.float32, (self.num_envs, 2))
        self.age = self.age % 5 + 1
        return {"policy": action}, self.age, self.age < 0, self.age == 5, {}

    def close(self):
        called("close", after="make")
