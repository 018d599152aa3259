"""Runs a side at another commit, without touching the user's own files."""
