"""Launches, paces and reaps workers, and knows the machine."""
