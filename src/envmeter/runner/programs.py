"""Runs the small programs that tell about the machine."""

import subprocess

TIMEOUT_S = 10


def output_of(*command: str) -> str:
    """Return what a program prints, or "" if it is missing or fails."""
    try:
        done = subprocess.run(command, capture_output=True, check=True, timeout=TIMEOUT_S)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
