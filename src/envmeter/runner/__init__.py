"""Launches, pauses and cleans up worker processes, and describes the machine."""
