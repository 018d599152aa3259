"""Plays episodes in the worker: who acts, the one episode loop, and how its values are hashed."""
