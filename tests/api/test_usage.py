"""The Python functions, above all with bad input."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest
from envs import known
from helpers import quick, statuses

import envmeter

MAIN_GUARD = """
import gymnasium
if __name__ == "__main__":
    gymnasium.register("Mine-v0", "envs.known:Walk")
"""


@pytest.mark.parametrize(
    ("target", "given", "advice"),
    [
        ("Cartpole-v1", {}, "Did you mean CartPole-v1"),
        ("ALE/Pong-v5", {}, "ale_py:ALE/Pong-v5"),
        ("nowhere.py:Env", {}, "no file nowhere.py"),
        ("no_such_module:Env", {}, "no module named 'no_such_module'"),
        ("gymnax:CartPole-v1", {}, "pip install gymnax"),
        ("envs.known:Wlak", {}, "Did you mean Walk"),
        ("guarded.py:Mine-v0", {}, "not under `if __name__"),
        ("builtins:dict", {}, "ALE, Stable"),
        ("envs.known:Dialogue", {}, "--episode"),
        ("envs.known:Walk", {"env_arg": "lenght=3"}, "Did you mean length"),
        ("envs.known:Walk", {"policy": "envs.known:nothing"}, "--policy"),
        ("envs.known:Walk", {"adapter": "envs.known:Walk"}, "envmeter.Adapter"),
        ("CartPole-v1", {"env_arg": "gravity=3"}, "unexpected keyword argument 'gravity'"),
        ("CartPole-v1", {"env_arg": "gravity"}, "KEY=VALUE"),
        ("CartPole-v1", {"env_arg": {"a": object()}}, "Write a factory"),
        ("CartPole-v1", {"env_arg": "a=" + "[" * 5000}, "nests"),
        ("CartPole-v1", {"workers": 0}, "--workers must be at least 1"),
        ("CartPole-v1", {"envs": "1,x"}, "--envs takes integers"),
        ("CartPole-v1", {"backend": "asnyc"}, "Did you mean async"),
        ("CartPole-v1", {"duration": float("nan")}, "not nan"),
        ("CartPole-v1", {"steps": 5, "episodes": 5}, "choose one"),
        ("CartPole-v1", {"envs": 4, "batch_size": 8}, "cannot be larger"),
        ("CartPole-v1", {"output": "missing/a.json"}, "no folder missing"),
        ("CartPole-v1", {"output": "/proc/a.json"}, "Cannot write"),
        ("CartPole-v1", {"output": "a.xls"}, ".jsonl, .csv"),
        ("CartPole-v1", {"python": "/bin/ls"}, "no Python interpreter"),
        ("CartPole-v1", {"python": "nothing"}, "no program"),
        ("ws://:99999", {}, "ws://host:port"),
        ("", {}, "must be a name"),
        (known.Walk(), {}, "Every worker builds its own"),
        (lambda: None, {"python": sys.executable}, "another interpreter"),
    ],
)
def test_bad_input_is_refused_with_advice_and_leaves_no_record(target, given, advice):
    Path("guarded.py").write_text(MAIN_GUARD)
    with pytest.raises(envmeter.UsageError) as refusal:
        envmeter.throughput(target, **given)
    assert advice in str(refusal.value)
    assert not list(Path().glob(".envmeter/*.jsonl"))


def test_a_script_needs_no_main_guard_and_the_parent_imports_no_environment_library():
    Path("script.py").write_text(
        "import sys, envmeter\n"
        "def make():\n"
        "    import gymnasium\n"
        "    return gymnasium.make('CartPole-v1')\n"
        "print('ran')\n"
        "report = envmeter.throughput(make, backend='async', envs=2, rounds=1, duration=0.05)\n"
        "print(report.exit_status, len(report.tables['rates']), 'gymnasium' in sys.modules)\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "ran\n0 2 False\n"


def test_a_class_from_a_notebook_cell_works_from_any_thread():
    cell = {"__name__": "__main__"}
    exec("from envs.known import Walk\nclass Mine(Walk): pass", cell)
    reports = []
    thread = threading.Thread(target=lambda: reports.append(quick(cell["Mine"])))
    thread.start()
    thread.join()
    assert statuses(reports[0]) == {"loop": "ok"}
    assert repr(reports[0]).startswith("throughput Mine")


@pytest.mark.parametrize("file", ["my env/привет.py", "pkg/inner.py", "json.py", "a-b.py"])
def test_a_file_is_found_whatever_it_is_called(file):
    for path in (Path("code", file), Path("code/pkg/__init__.py")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    source = "import sys\nassert len(sys.argv) == 1\nfrom envs.known import Walk as Env\r\n"
    Path("code", file).write_text("\ufeff" + source)
    assert statuses(quick(f"code/{file}:Env")) == {"loop": "ok"}


def test_an_id_that_a_file_registers_reaches_every_worker():
    Path("mine.py").write_text(MAIN_GUARD.replace('__name__ == "__main__"', "True"))
    assert statuses(quick("mine.py:Mine-v0", "async", envs=2)) == {"loop": "ok", "async": "ok"}
