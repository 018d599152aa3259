"""Whatever an environment writes, the user's files stay as they were."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from helpers import COMMAND, codes, message
from repositories import environment, git, state, write

import envmeter

MINE = {"monitor.csv": "a week of training", "logs/old.txt": "kept", "levels/one.txt": "7"}
CHANGES = {
    "open": "open('monitor.csv', 'w').close()",
    "append": "Path('monitor.csv').open('a').write('x')",
    "by its own path": "(HERE / 'monitor.csv').write_text('')",
    "descriptor": "os.close(os.open('monitor.csv', os.O_WRONLY | os.O_TRUNC))",
    "replace": "Path('draft').write_text(''); os.replace('draft', 'monitor.csv')",
    "remove": "Path('monitor.csv').unlink(missing_ok=True)",
    "rmtree": "import shutil; shutil.rmtree('logs', ignore_errors=True)",
    "swallowed": "try: open('monitor.csv', 'w')\nexcept Exception: pass",
    "logging": "import logging; logging.basicConfig(filename='monitor.csv', filemode='w')",
}
NATIVE = {
    "shell": "subprocess.run('echo > monitor.csv; rm -rf logs; touch new', shell=True, check=True)",
    "C": "import ctypes; assert ctypes.CDLL(None).creat(b'monitor.csv', 0o644) > 0",
    "SQLite": "import sqlite3; sqlite3.connect('new.db').execute('pragma user_version = 1')",
}
REPLAYS = """
os.makedirs('replays', exist_ok=True)
for number in range(150):
    Path(f'replays/{number}.tmp').write_text('1')
    os.replace(f'replays/{number}.tmp', f'replays/{number}.bin')
    Path(f'logs/{number}').write_text('1')
assert len(os.listdir('replays')) == 150 and Path('replays/3.bin').read_text() == '1'
assert Path.cwd() == HERE and [p.name for p in Path().rglob('one.txt')] == ['one.txt']
"""


@pytest.fixture(autouse=True)
def project(own_folder, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    write(MINE)


def measure(code, target="env.py:Env", **options):
    Path("env.py").write_text(
        environment(f"{code}\nvalue = int((HERE / 'levels/one.txt').read_text())")
    )
    before = state()
    try:
        return envmeter.diff(target, episodes=1, **options)
    finally:
        assert state() == before


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_is_not_changed(protection, change):
    name = "logs/old.txt" if change == "rmtree" else "monitor.csv"
    if protection == "overlay":
        report = measure(CHANGES[change])
        assert report.exit_status == 0
        assert name[:4] in message(report, "discarded-files")
    else:
        with pytest.raises(envmeter.UsageError, match=f"stopped before it could change .*{name}"):
            measure(CHANGES[change])


@pytest.mark.parametrize(
    "protection", [pytest.param("overlay", marks=pytest.mark.extended)], indirect=True
)
@pytest.mark.parametrize("change", NATIVE)
def test_an_overlay_holds_for_native_code_and_other_programs(protection, change):
    assert "discarded-files" in codes(measure(NATIVE[change]))


def test_new_files_can_be_read_back_and_are_gone_afterwards(protection):
    report = measure(REPLAYS)
    assert report.exit_status == 0
    assert "wrote 300 files" in message(report, "discarded-files")


def test_an_environment_that_writes_nothing_gets_no_finding(protection):
    assert codes(measure("")) == ["identical"]


def test_forked_workers_and_their_children_are_held_too(protection):
    Path("env.py").write_text(
        "import os\nfrom envs.known import Walk\n"
        "class Env(Walk):\n    def reward(self, a):\n"
        "        open(f'{os.getpid()}.log', 'w').close(); return 0.0"
    )
    before = state()
    report = envmeter.throughput(
        "env.py:Env", backend="async,shared", envs=2, rounds=2, duration=0.05
    )
    assert (report.exit_status, state()) == (0, before)
    assert "discarded-files" in codes(report)


def test_a_folder_that_the_project_links_to_is_part_of_it(protection, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("scratch") / "monitor.csv").write_text("mine")
    Path("runs").symlink_to(outside.parent)
    assert "discarded-files" in codes(measure("Path('runs/new').touch()"))
    try:
        measure("Path('runs/monitor.csv').write_text('')")
    except envmeter.UsageError:
        assert protection == "guard"
    assert [(file, file.read_text()) for file in outside.parent.iterdir()] == [(outside, "mine")]


def test_the_project_is_the_whole_checkout(protection, monkeypatch, tmp_path):
    git("init", "-q")
    Path("env.py").write_text(environment("Path('../new').touch(); value = 1"))
    monkeypatch.chdir("logs")
    envmeter.diff("../env.py:Env", episodes=1).assert_ok()
    assert not (tmp_path / "new").exists()


def test_the_user_can_allow_a_folder_or_name_a_new_file(protection, monkeypatch):
    monkeypatch.setenv("ENVMETER_WRITABLE", "logs")
    code = "Path('logs/old.txt').write_text('new'); Path('other').touch(); value = 1\n"
    code += "def make(out): Path(out).write_text('asked for'); return Env()"
    Path("env.py").write_text(environment(code))
    envmeter.diff("env.py:make", env_arg={"out": Path("out.txt").absolute()}, episodes=1)
    assert [Path(f).read_text() for f in ("logs/old.txt", "out.txt")] == ["new", "asked for"]
    assert not Path("other").exists()


@pytest.mark.parametrize("nsenter", ["found", "missing"])
def test_nothing_is_left_after_a_kill(nsenter, tmp_path_factory):
    going = tmp_path_factory.mktemp("outside") / "going"
    waits = f"{REPLAYS}\nPath({str(going)!r}).touch()\nimport time; time.sleep(60)"
    Path("env.py").write_text(environment(waits))
    before, path = state(), {} if nsenter == "found" else {"PATH": str(Path(sys.executable).parent)}
    process = subprocess.Popen([*COMMAND, "diff", "env.py:Env"], env=os.environ | path)
    while not going.exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGKILL)
    process.wait()
    while Path("replays").exists() or len(os.listdir("logs")) > 1:  # noqa: PTH208
        time.sleep(0.05)
    assert state() == before


@pytest.mark.extended
def test_a_user_who_is_not_root_gets_an_overlay_and_forked_workers():
    Path("env.py").write_text(
        "import os\nfrom envs.known import Walk\nassert os.getuid() == 1234\n"
        "os.system('echo > monitor.csv')\n"
    )
    before, as_user = state(), ["unshare", "--user", "--map-user=1234", "--map-group=1234"]
    words = ["throughput", "env.py:Walk", "--backend=loop", "--rounds=2", "--duration=0.05", "-v"]
    done = subprocess.run([*as_user, *COMMAND, *words], capture_output=True, text=True)
    assert (done.returncode, state()) == (0, before), done.stdout + done.stderr
    assert "forked" in done.stdout


def test_a_database_can_be_read_and_is_not_changed(protection):
    with closing(sqlite3.connect("runs.db")) as database:
        database.executescript("create table runs(x); insert into runs values (1)")
    opens = "import sqlite3; database = sqlite3.connect('runs.db')\n"
    measure(f"{opens}assert database.execute('select * from runs').fetchall()").assert_ok()
    try:
        measure(f"{opens}database.execute('delete from runs'); database.commit()").assert_ok()
    except envmeter.UsageError as error:
        assert (protection, "runs.db" in str(error)) == ("guard", True)  # noqa: PT017


def test_a_writable_folder_need_not_exist_yet(protection, monkeypatch):
    monkeypatch.setenv("ENVMETER_WRITABLE", "videos")
    code = "os.makedirs('videos', exist_ok=True); Path('videos/a').touch(); Path('b').touch()"
    Path("env.py").write_text(environment(f"{code}\nvalue = 1"))
    envmeter.diff("env.py:Env", episodes=1)
    assert (Path("videos/a").exists(), Path("b").exists()) == (True, False)
