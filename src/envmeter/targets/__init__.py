"""Resolves a target's address, such as `my_env.py:MyEnv`, to a `Source` that builds it."""

from envmeter.targets.source import EXIT_STACK, Instance, Source, call_code, parameters
