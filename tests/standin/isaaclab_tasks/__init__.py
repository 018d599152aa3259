import gymnasium

gymnasium.register("Isaac-Toy", "isaaclab.envs:DirectRLEnv", disable_env_checker=True)
