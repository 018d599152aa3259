"""Small git repositories for the tests of --against and bisect."""

import subprocess
from pathlib import Path


def git(*words):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    who += ["-c", "protocol.file.allow=always"]  # For submodules.
    return subprocess.check_output(["git", *who, *words], text=True)


def commit(subject, **files):
    """Write each file, whose name has `_` for its dot, and return the commit's id."""
    if not Path(".git").exists():
        git("init", "-q", "-b", "main")
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)
    git("add", "--all")
    git("commit", "-qm", subject, "--allow-empty")
    return git("rev-parse", "HEAD").strip()


def state():
    """All that a run must leave as it was."""
    return {path: _content(path) for path in Path().rglob("*") if ".envmeter" not in path.parts}


def _content(path):
    if path.is_symlink():
        return path.readlink()
    return path.is_file() and (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)


def write(files):
    """Write files by their paths. None removes one."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if text is None else Path(name).write_text(text)


def environment(code):
    """Return the source of an `Env` that observes the `value` which this code computes."""
    return f"""
import glob, json, os, subprocess
from pathlib import Path
from types import SimpleNamespace
HERE = Path(__file__).resolve().parent
{code}
class Env:
    action_space = SimpleNamespace(n=2)
    def reset(self, seed=None):
        return value, {{}}
    def step(self, action):
        return value, 1.0, True, False, {{}}
"""
