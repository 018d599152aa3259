"""Resolves a target's address, such as `my_env.py:MyEnv`, to a `Source` that builds it."""
