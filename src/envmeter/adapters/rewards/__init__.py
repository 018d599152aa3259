"""Plays a reward function and a dataset as an environment: a seed picks a row, a step grades it."""
