"""The rules of docs/architecture.md that import-linter cannot see."""

import re
import subprocess
import sys
from collections import Counter

from helpers import ROOT

from envmeter.engine import registry

SOURCE = ROOT / "src/envmeter"


def loaded_by(code, *flags):
    """The names of all modules that the code loads, and of the packages above them."""
    command = [sys.executable, *flags, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(
        subprocess.check_output(command, env={"PYTHONPATH": ROOT / "src"}, text=True).split()
    )


def test_help_loads_nothing_heavy():
    heavy = {"rich", "numpy", "psutil", "pydantic", "scipy", "yaml", "envmeter.runner"}
    assert loaded_by("import envmeter.cli") & {"envmeter.model", *heavy} == set()
    all_commands = "for name in main.list_commands(None): main.get_command(None, name)"
    assert loaded_by(f"from envmeter.cli import main\n{all_commands}") & heavy == set()


def test_reading_a_record_loads_no_runner_and_no_environment_library():
    samples = list(map(str, (ROOT / "tests/records").glob("*.jsonl")))
    loaded = loaded_by(f"import envmeter\nfor each in {samples}: repr(envmeter.report(each))")
    assert {f"envmeter.studies.{each}.view" for each in registry.STUDIES.values()} <= loaded
    assert loaded & {"envmeter.runner", "psutil", "gymnasium", "torch"} == set()


def test_the_worker_side_loads_with_the_standard_library_alone():
    probes = [
        ".".join(p.relative_to(SOURCE.parent).with_suffix("").parts)
        for p in SOURCE.rglob("probe.py")
    ]
    assert "envmeter.engine.timing.probe" in probes
    assert set(probes) <= loaded_by(f"import envmeter.worker.server, {', '.join(probes)}", "-S")


def test_the_startup_probe_loads_no_module_ahead_whose_import_it_should_time():
    loaded = loaded_by("import envmeter.worker.server, envmeter.studies.startup.probe", "-S")
    assert loaded & {"multiprocessing", "concurrent.futures", "statistics", "socket"} == set()


def test_each_finding_code_is_declared_once():
    text = "".join(path.read_text() for path in SOURCE.rglob("*.py"))
    declared = Counter(re.findall(r'\bCode\("(.*?)"\)', text))
    assert len(declared) > 60
    assert [code for code, count in declared.items() if count > 1] == []


def test_the_views_name_no_study():
    text = "".join(path.read_text() for path in (SOURCE / "views").rglob("*.py"))
    studies = registry.STUDIES.keys() - {"reward"}  # That is also a unit.
    assert [study for study in studies if re.search(f'["`]{study}["`]', text)] == []


def test_every_file_says_in_its_first_line_what_it_is_for():
    files = (path for path in SOURCE.rglob("*.py") if path.name != "__main__.py")
    assert [path for path in files if not path.read_text().startswith('"""')] == []


def test_only_the_episode_loop_and_the_timed_loops_step_an_environment():
    """An import contract keeps players in `play`. This also finds a study that asks for one."""
    stepping = re.compile(r"\.(step|player)\(|\.choose = ")
    folders = ("engine", "studies", "worker", "compat", "api")
    files = (path for folder in folders for path in (SOURCE / folder).rglob("*.py"))
    files = (path for path in files if "hook" not in path.parts)  # It notes a training's own steps.
    assert [path.name for path in files if stepping.search(path.read_text())] == []
    loops = [
        path.name
        for path in (SOURCE / "play").glob("*.py")
        if "yield self.note_step(" in path.read_text()
    ]
    assert loops == ["loop.py"]
