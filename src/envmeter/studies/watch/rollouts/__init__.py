"""Concurrent rollouts, whose time is split along their critical path."""
