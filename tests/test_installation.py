"""envmeter works outside its checkout, as installed from a wheel or from git."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT
from repositories import commit

UV = [sys.executable, "-m", "uv", "--quiet"]


def wheel():
    subprocess.run([*UV, "build", "--wheel", "--out-dir", "dist", ROOT], check=True)
    return next(Path("dist").glob("*.whl"))


def git_url():
    shutil.copytree(ROOT / "src", "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, name)
    commit("The source")
    return f"git+{Path.cwd().as_uri()}"


@pytest.mark.exhaustive
@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_plain_install_audits_an_environment_and_draws_its_page(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
    subprocess.run([*UV, "pip", "install", "--python", folder / "venv", source()], check=True)
    command = [folder / "venv/bin/envmeter", "audit", "CartPole-v1", "--json", "-o", "page.html"]
    variables = os.environ | {"PYTHONPATH": ""}
    report = json.loads(subprocess.check_output(command, cwd=folder, env=variables))
    assert "No wrong data was found" in report["findings"][0]["message"]
    assert "<svg" in (folder / "page.html").read_text()
