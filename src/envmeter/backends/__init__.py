"""Backends: the ways to run many environments, one in each file."""
