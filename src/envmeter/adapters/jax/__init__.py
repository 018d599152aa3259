"""Adapters for the JAX libraries: one compiled driver, and a few hooks for each library."""
