"""On random repositories, `diff --against` and `bisect` agree with plain clones of each commit."""

import random
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import codes
from repositories import commit, environment, git, state, write

import envmeter

IGNORED = {"data/set": "3", "data/deep/more": "4", "data/stats": "5", "local_settings.py": "A = 6"}
UNTRACKED = {"notes.txt": "mine", "monitor.csv": "a week of training"}
HELPERS = """
def read(path): return int(Path(path).read_text())
def total(paths): return sum(map(read, paths))
def cached(path, number):
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        Path(path).write_text(str(number))
    return read(path)
def rewritten(path, number):
    Path(path).write_text(str(number))
    return read(path)
"""
TERMS = {
    "tracked": "read(HERE / 'levels/a')",
    "globbed": "total(glob.glob('levels/*'))",
    "walked": "total(p for p in Path('data').rglob('*') if p.name in ('set', 'more'))",
    "ignored": "read('data/set')",
    "ignored code": "__import__('local_settings').A",
    "tracked link": "read('current')",
    "link to ignored": "read('dataset/deep/more')",
    "ignored link": "read('data/level')",
    "submodule": "read('assets/number')",
    "cache": "cached('cache/table', {n} * read('data/set'))",
    "new file": "rewritten(HERE / 'replay.tmp', {n})",
}
OVERWRITING = {
    "overwrites ignored": "rewritten('data/stats', {n})",
    "overwrites through a link": "rewritten('dataset/stats', {n})",
    "overwrites untracked": "rewritten('monitor.csv', {n})",
    "overwrites tracked": "rewritten('README', {n})",
    "overwrites natively": "os.system('echo > notes.txt; echo > README; echo > data/stats')",
}
"""Without an overlay, the run stops at these, or they are out of sight."""


def make_history(rng, terms):
    """Return the commits. Each may change the code, a level, a link or the submodule."""
    write({"../assets/number": "1"})
    for words in (("init", "-q"), ("add", "."), ("commit", "-qm", "First")):
        git("-C", "../assets", *words)
    ignored = "/data/\ncache/\nlocal_settings.py\n*.tmp\n"
    write({".gitignore": ignored, "README": "1", "levels/a": "1", "levels/b": "2", **IGNORED})
    for link, target in {
        "current": "levels/a",
        "dataset": "data",
        "data/level": "../levels/a",
    }.items():
        Path(link).symlink_to(target)
    git("init", "-q")
    git("submodule", "-q", "add", "../assets", "assets")
    code, commits = dict.fromkeys(rng.sample(sorted(terms), 5), 1), []
    for number in range(1, 5):
        change = rng.choice(["nothing", "code", "code", "level", "new level", "link", "submodule"])
        if change == "code":
            code[rng.choice(sorted(code))] += 1
        elif change.endswith("level"):
            write({f"levels/{number if change == 'new level' else 'a'}": str(10 * number)})
        elif change == "link":
            Path("current").unlink()
            Path("current").symlink_to("levels/b")
        elif change == "submodule":
            write({"assets/number": str(number + 1)})
            git("-C", "assets", "commit", "-qam", "Change")
            git("-C", "assets", "push", "-q", "origin", f"HEAD:refs/heads/at-{number}")
        parts = ", ".join(terms[name].format(n=n) for name, n in code.items())
        write({"env.py": environment(f"{HELPERS}\nvalue = hash(({parts}))")})
        commits.append(commit(change))
    return commits


def value_in_a_plain_clone(commit_id):
    """Run a commit without envmeter, with the ignored files that no code makes."""
    clone = Path("..", commit_id)
    git("clone", "-q", ".", clone)
    git("-C", clone, "checkout", "-q", commit_id)
    git("-C", clone, "submodule", "-q", "update", "--init")
    shutil.copytree("data", clone / "data", symlinks=True)
    shutil.copy("local_settings.py", clone)
    return subprocess.check_output(
        [sys.executable, "-c", "import env; print(env.value)"], cwd=clone
    )


def seeds(count):
    return [pytest.param(s, marks=[pytest.mark.extended] * (s >= 1)) for s in range(count)]


@pytest.mark.parametrize("seed", seeds(4))
def test_verdicts_are_those_of_plain_clones_and_the_checkout_is_unchanged(
    protection, seed, monkeypatch
):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "")
    Path("checkout").mkdir()
    monkeypatch.chdir("checkout")
    rng = random.Random(f"{protection} {seed}")
    commits = make_history(rng, TERMS | (OVERWRITING if protection == "overlay" else {}))
    values = list(map(value_in_a_plain_clone, commits))
    write(UNTRACKED)
    if stale := rng.choice([None, "3", "6", "999"]):  # The cache that some other version left.
        write({"cache/table": stale})
    before = state()

    for commit_id, value in zip(commits[:-1], values, strict=False):
        report = envmeter.diff("env.py:Env", against=commit_id, episodes=1)
        assert codes(report)[0] == ("identical" if value == values[-1] else "different"), report
    report = envmeter.bisect("env.py:Env", good=commits[0], by="behaviour")
    steps = zip(commits[1:], pairwise(values), strict=True)
    changed = {commit_id for commit_id, (earlier, later) in steps if earlier != later}
    assert {f.case["commit"] for f in report.findings if f.code == "culprit"} == changed, report
    assert state() == before
