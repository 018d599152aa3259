"""From a target's address, such as `my_env.py:MyEnv`, to something that builds the environment."""
