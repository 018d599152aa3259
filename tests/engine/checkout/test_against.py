"""Each side of --against and of bisect is its commit, and leaves the checkout as it was."""

import shutil
from pathlib import Path

import pytest
from helpers import codes, message
from repositories import commit, environment, git, state, write

import envmeter
from envmeter.engine.checkout import extras

IGNORED = "data/\nbuild/\n*.cache\nlocal_settings.py\n_version.py\n__pycache__/\n"
LEVELS = "value = sum(int(Path(f).read_text()) for f in glob.glob('levels/*'))"
CACHED = """
cache = HERE / 'data/table.cache'
if not cache.exists():
    cache.parent.mkdir(exist_ok=True)
    cache.write_text(str({} * int(Path('data/set').read_text())))
value = int(cache.read_text())
"""


@pytest.fixture(autouse=True)
def checkout(tmp_path, own_folder, monkeypatch):
    (tmp_path / "checkout").mkdir()
    monkeypatch.chdir(tmp_path / "checkout")
    write({".gitignore": IGNORED, "levels/one": "1"})


def version(code, files=None):
    write({"env.py": environment(code), **(files or {})})
    return commit("A version")


def diff(ref, **options):
    before = state()
    try:
        return envmeter.diff("env.py:Env", against=ref, episodes=1, **options)
    finally:
        assert state() == before


def culprits(good, **options):
    before = state()
    report = envmeter.bisect("env.py:Env", good=good, by="behaviour", **options)
    assert state() == before
    assert {"culprit", "no-culprit"} & set(codes(report)), report
    return [each.case["commit"] for each in report.findings if each.code == "culprit"]


def test_an_old_commit_writes_its_own_copy_of_an_ignored_file(protection):
    reads = "value = int(Path('data/stats.json').read_text())"
    old = version(f"Path('data/stats.json').write_text('1')\n{reads}", {"data/stats.json": "2"})
    new = version(reads)
    assert codes(diff(old)) == ["different", "own-code"]
    assert culprits(old) == [new]


def test_a_write_through_a_link_is_caught(protection, monkeypatch):
    monkeypatch.setattr(extras, "MOST_BYTES", 0)
    reads = "value = int(Path('data/stats.json').read_text())"
    old = version(f"Path('data/stats.json').write_text('1')\n{reads}", {"data/stats.json": "2"})
    version(reads)
    with pytest.raises(envmeter.UsageError, match=r"data/stats\.json"):
        diff(old)
    assert list(Path(".envmeter").glob("*.jsonl")) == []


@pytest.mark.parametrize("state_in_git", ["committed", "staged", "untracked"])
def test_a_level_that_only_the_new_side_has_is_absent_from_the_old_one(state_in_git):
    old = version(LEVELS)
    write({"levels/two": "2"})
    if state_in_git != "untracked":
        commit("More") if state_in_git == "committed" else git("add", ".")
    report = diff(old)
    assert "observation is 1 against 3" in message(report, "different")
    assert ("untracked-files" in codes(report)) == (state_in_git == "untracked")


def test_untracked_data_that_the_old_side_cannot_do_without_is_given_to_it():
    old = version("value = int(Path('big/set').read_text())")
    write({"big/set": "5"})
    report = diff(old)
    assert (codes(report)[0], "given your big/set" in message(report, "own-code")) == (
        "identical",
        True,
    )


@pytest.mark.parametrize("on_disk", [None, "10", "20"], ids=["none", "old", "new"])
def test_each_side_makes_its_own_cache(protection, on_disk):
    old = version(CACHED.format(1), {"data/set": "10"})
    same, new = commit("Nothing"), version(CACHED.format(2))
    commit("Later")
    write({"data/table.cache": on_disk} if on_disk else {})
    assert "observation is 10 against 20" in message(diff(same), "different")
    assert "identical" in codes(diff(new))
    assert culprits(old) == [new]


def test_a_file_that_only_the_new_side_can_make_forbids_the_verdict():
    old = version("value = int(Path('data/table.cache').read_text())", {"data/set": "10"})
    version(CACHED.format(2), {"data/table.cache": "20"})
    with pytest.raises(envmeter.UsageError, match=r"needs data/table\.cache.*newer code makes"):
        diff(old)


def test_a_file_that_would_be_downloaded_is_shared_and_nothing_is_downloaded(tmp_path):
    fetches = f"subprocess.run(['curl', '-o', 'data/set', 'file://{tmp_path}/remote'])"
    code = f"if not os.path.exists('data/set'): {fetches}\nvalue = int(open('data/set').read())"
    (tmp_path / "remote").write_text("4")
    report = diff(version(code, {"data/set": "3"}))
    assert "given your data/set" in message(report, "own-code")


@pytest.mark.parametrize(
    "code", ["int(open('{}/levels/one').read())", "len(os.listdir('{}/levels'))"]
)
def test_a_read_of_the_working_tree_forbids_the_verdict_unless_it_is_the_same(code):
    old = version(f"value = {code.format(Path.cwd())}")
    assert "identical" in codes(diff(old))
    write({"levels/one": "2", "levels/two": "2"})
    commit("Change")
    with pytest.raises(envmeter.UsageError, match=r"read levels(/one)? from the working tree"):
        diff(old)
    with pytest.raises(envmeter.UsageError, match="read levels"):
        culprits(old)


def test_a_late_read_forbids_it_too_and_leaves_no_record_with_a_verdict():
    late = f"int(open('{Path.cwd()}/levels/one').read()) if seed == 3 else 0"
    write({"env.py": environment("value = 0").replace("return value, {}", f"return {late}, {{}}")})
    old = commit("First")
    write({"levels/one": "2"})
    with pytest.raises(envmeter.UsageError, match="read levels/one"):
        envmeter.diff("env.py:Env", against=old, episodes=10)
    assert list(Path(".envmeter").glob("*.jsonl")) == []


def test_ignored_code_and_paths_beside_the_checkout_work():
    code = (
        "import local_settings\nfrom toy import _version\n"
        "value = local_settings.A + _version.B + int(open('../beside').read())"
    )
    files = {"local_settings.py": "A = 1", "toy/__init__.py": "", "toy/_version.py": "B = 2"}
    report = diff(version(code, files | {"../beside": "3"}))
    assert (codes(report)[0], "local_settings.py" in message(report, "own-code")) == (
        "identical",
        True,
    )


def test_a_large_ignored_folder_reads_as_it_does_at_home(monkeypatch):
    monkeypatch.setattr(extras, "MOST_ENTRIES", 3)
    files = {f"data/{a}/{b}.txt": "1" for a in "abcd" for b in "wxyz"}
    old = version("value = len(list(Path().rglob('*.txt')))", files)
    assert "identical" in codes(diff(old))


def test_code_that_asks_git_sees_its_own_commit():
    old = version("value = int(subprocess.check_output('git rev-list --count HEAD'.split()))")
    commit("Second")
    assert "observation is 1 against 2" in message(diff(old), "different")


def submodule(text):
    """Commit a number in the repository beside the checkout."""
    write({"../assets/number": text})
    for words in (("init", "-q"), ("add", "."), ("commit", "-qm", text)):
        git("-C", "../assets", *words)


def test_each_side_gets_its_own_commit_of_a_submodule():
    submodule("1")
    commit("Empty")
    git("submodule", "-q", "add", "../assets", "third/assets")
    old = version("value = int(Path('third/assets/number').read_text())")
    assert "identical" in codes(diff(old))
    submodule("2")
    git("-C", "third/assets", "pull", "-q")
    new = commit("Newer assets")
    assert "observation is 1 against 2" in message(diff(old), "different")
    assert culprits(old) == [new]
    git("rm", "-q", "third/assets")
    version("value = 1")
    assert "identical" in codes(diff(old))
    shutil.rmtree(".git/modules")
    with pytest.raises(envmeter.UsageError, match="git submodule update"):
        diff(old)


@pytest.mark.extended
def test_each_side_gets_its_own_lfs_file_and_none_is_downloaded():
    commit("Empty")
    git("lfs", "install", "--local")
    git("lfs", "track", "*.bin")
    old = version("value = len(Path('weights.bin').read_bytes())", {"weights.bin": "x" * 5})
    assert "identical" in codes(diff(old))
    write({"weights.bin": "x" * 7})
    new = commit("Other weights")
    assert "observation is 5 against 7" in message(diff(old), "different")
    shutil.rmtree(".git/lfs/objects")
    assert "identical" in codes(diff(new))
    with pytest.raises(envmeter.UsageError, match=r"needs weights\.bin.*git lfs fetch"):
        diff(old)


BUILD = "rm -rf build; mkdir build; cp levels/* build"


def test_both_sides_are_built_in_copies(protection):
    code = "value = sum(int(f.read_text()) for f in (HERE / 'build').glob('*.txt'))"
    old = version(code, {"levels/a.txt": "1", "build/mine": "", "build/b.txt": "2"})
    write({"levels/b.txt": "2"})
    assert "observation is 1 against 3" in message(diff(old, build=BUILD), "different")
    new = commit("More")
    assert culprits(old, build=BUILD) == [new]


@pytest.mark.parametrize(
    "protection", [pytest.param("overlay", marks=pytest.mark.extended)], indirect=True
)
def test_a_build_gets_ignored_files_if_it_needs_them_and_cannot_reach_the_checkout(protection):
    old = version("value = int(Path('build/set').read_text())", {"data/set": "1"})
    build = f"mkdir -p build && cp data/set build && rm -f {Path.cwd()}/levels/one"
    assert "identical" in codes(diff(old, build=build))


def test_a_failed_build_gives_its_output():
    with pytest.raises(envmeter.UsageError, match=r"with 3 in the working tree\.\nno compiler"):
        diff(version("value = 1"), build="echo no compiler; exit 3")


def test_inside_a_git_hook_the_repository_is_not_touched(monkeypatch):
    old = version("value = 1")
    version("value = 2")
    monkeypatch.setenv("GIT_DIR", str(Path(".git").absolute()))
    monkeypatch.setenv("GIT_INDEX_FILE", str(Path(".git/index").absolute()))
    assert "different" in codes(diff(old))


CACHES = {
    "by its folder": "if not os.path.isdir('data'):\n    os.mkdir('data')\n"
    "    for name in ('0.txt', 'about'): Path('data', name).write_text('{}')",
    "by a glob": "if not glob.glob('data/*.txt'):\n    os.makedirs('data', exist_ok=True)\n"
    "    for n in range(9): Path(f'data/{{n}}.txt').write_text('{}')",
    "into a folder that it does not make": "if not os.path.exists('data/0.txt'):\n"
    "    Path('data/0.txt').write_text('{}')",
}


@pytest.mark.parametrize("style", CACHES)
def test_a_cache_is_found_however_the_code_looks_for_it(style):
    reads = "\nvalue = int(Path('data/0.txt').read_text())"
    old = version(CACHES[style].format(1) + reads)
    on_disk = {f"data/{name}": "2" for name in ("0.txt", "1.txt", "about")}
    if "does not make" in style:
        del on_disk["data/about"]
    version(CACHES[style].format(2) + reads, on_disk)
    assert "observation is 1 against 2" in message(diff(old), "different")


def test_all_the_files_of_a_cache_that_grows_with_the_seeds_are_made_anew():
    code = "def level(seed):\n    file = Path(f'data/{{seed}}.txt')\n"
    code += "    file.parent.mkdir(exist_ok=True)\n"
    code += "    if not file.exists(): file.write_text(str({} * (seed == 3)))\n"
    code += "    return int(file.read_text())\nvalue = 0"

    def source(factor):
        return environment(code.format(factor)).replace("value, {}", "level(seed or 0), {}")

    write({"env.py": source(1)})
    old = commit("First")
    write({"env.py": source(2), **{f"data/{n}.txt": str(2 * (n == 3)) for n in range(20)}})
    report = envmeter.diff("env.py:Env", against=old, episodes=10, budget=5)
    assert "identical" not in codes(report)


def test_a_folder_for_logs_that_git_does_not_hold_is_no_difference(protection, tmp_path):
    Path("logs").mkdir()
    (tmp_path / "scratch").mkdir()
    Path("runs").symlink_to(tmp_path / "scratch")
    logs = "for f in ('logs/a.csv', 'runs/a.csv'):\n    os.path.exists(f), open(f, 'a').close()"
    assert codes(diff(version(f"{logs}\nvalue = 1")))[0] == "identical"


def test_a_path_that_the_user_made_writable_is_still_safe_from_an_old_commit(monkeypatch):
    monkeypatch.setenv("ENVMETER_WRITABLE", "data")
    monkeypatch.setattr(extras, "MOST_BYTES", 0)
    old = version("Path('data/stats').write_text('1')\nvalue = 1", {"data/stats": "mine"})
    version("value = 1")
    assert "identical" in codes(diff(old))


def test_a_build_that_would_install_into_the_users_venv_is_refused():
    with pytest.raises(envmeter.UsageError, match="builds in place"):
        diff(version("value = 1"), build="make && pip install -e .")


def test_a_project_may_have_packages_in_its_name(tmp_path, monkeypatch):
    (tmp_path / "rl-packages").mkdir()
    monkeypatch.chdir(tmp_path / "rl-packages")
    assert "identical" in codes(diff(version("value = 1")))
