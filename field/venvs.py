"""Builds the venvs that a table names: `python field/venvs.py TABLE.toml [NAME ...]`.

A table describes each under `[venvs.NAME]`, with `packages`, and if need be `no_deps` (packages
that are installed without their requirements) and `python` (a version). None holds envmeter.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import tomllib

VENVS = Path(__file__).resolve().parents[1] / ".venvs"
UV = [sys.executable, "-m", "uv", "--quiet"]
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def build(name, description):
    """Return the folder of a venv, which is built unless it is there as described."""
    folder, wanted = VENVS / f"field-{name}", json.dumps(description, sort_keys=True)
    ready = folder / "ready"
    if ready.exists() and ready.read_text() == wanted:
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    if version := description.get("python"):
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", f"python={version}", "-p"]
    else:
        create = [sys.executable, "-m", "venv", "--without-pip"]
    subprocess.run([*create, folder], check=True)
    install = [*UV, "pip", "install", "--compile-bytecode", "--python", folder]
    subprocess.run([*install, *description["packages"]], check=True)
    if alone := description.get("no_deps"):
        subprocess.run([*install, "--no-deps", *alone], check=True)
    ready.write_text(wanted)
    return folder


if __name__ == "__main__":
    described = tomllib.loads(Path(sys.argv[1]).read_text())["venvs"]
    for name in sys.argv[2:] or described:
        print(build(name, described[name]))
