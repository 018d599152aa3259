"""Small git repositories for the tests of --against and bisect."""

import subprocess
from pathlib import Path


def git(*words):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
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
    files = (p for p in Path().rglob("*") if p.is_file() and ".envmeter" not in p.parts)
    return {path: path.read_bytes() for path in files}
