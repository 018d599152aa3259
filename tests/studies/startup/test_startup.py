"""Delays give lower bounds here. How closely they are met is a matter for benchmarks/."""

import json
from pathlib import Path

import pytest
from envs import faulty, phased
from helpers import codes, message, row, statuses, value, venv

import envmeter
from envmeter.model import store
from envmeter.studies.startup import whitelist

HOOKS = {"config": phased.config, "launch": phased.launch}


def functions(report, phase):
    return [
        each.case["function"] for each in report.tables["functions"] if each.case["phase"] == phase
    ]


@pytest.mark.usefixtures("writable")
def test_each_delay_lands_in_its_phase_and_hidden_imports_count_as_imports():
    report = envmeter.startup(phased.Phased, rounds=2, **HOOKS)
    for phase, delay in phased.DELAYS_MS.items():
        assert value(report, "wall_ms", phase=phase) >= delay
        assert row(report, phase=phase).metrics["first_run_ms"].value >= delay
    for start in (each.data for each in store.read(report.record).of("start")):
        imports_s = sum(own for own, _ in start["details"]["imports"].values())
        assert start["seconds"]["python_imports"] > 0.9 * imports_s
    assert value(report, "own_ms", "imports", module="envs.slow_import") >= 150
    assert value(report, "memory_mb", phase="env_creation") > 25
    assert value(report, "wall_ms", phase="total") > 650 + value(
        report, "wall_ms", phase="interpreter"
    )
    assert [each.case["name"] for each in report.tables["sub_timings"]] == ["scene_creation"]
    assert functions(report, "app_launch")[0] == "<built-in method time.sleep>"
    assert Path("left").read_text() == "3"


def test_the_guilty_function_comes_first_and_functions_with_one_label_are_all_kept():
    report = envmeter.startup(phased.Phased, rounds=1, env_arg={"scene": True}, top_n=50)
    created = functions(report, "env_creation")
    assert "envs.phased:build_scene" in created[:3]
    assert sum(each.startswith("envs.phased:__init__") for each in created) == 2
    assert not any(each.startswith(("envmeter", "gymnasium.utils")) for each in created)
    assert "task_config" not in statuses(report, "phase")
    more = envmeter.startup(phased.Phased, rounds=1, package="gymnasium", top_n=500)
    assert "gymnasium.spaces.space:__init__" in functions(more, "env_creation")


def test_several_sizes_separate_the_fixed_cost_from_that_of_each():
    report = envmeter.startup("envs.known:Walk", rounds=2, envs="1,8", env_arg={"reset_ms": 50})
    assert value(report, "wall_ms", phase="first_reset", envs=8) >= 400
    assert value(report, "per_env_ms", "scaling", phase="first_reset") > 25


@pytest.mark.parametrize(("how", "status"), [("raise", "failed"), ("hang", "timeout")])
def test_a_phase_that_fails_is_named_and_the_earlier_ones_are_kept(how, status):
    report = envmeter.startup(
        faulty.Breaks, rounds=2, timeout=3, env_arg={"how": how, "phase": "reset"}
    )
    assert statuses(report, "phase")["first_reset"] == status
    assert row(report, phase="env_creation").metrics["wall_ms"].low is not None
    assert functions(report, "env_creation")
    assert "in misbehave" in message(report, status)
    assert report.exit_status == 1


@pytest.mark.extended
@pytest.mark.parametrize(
    "target",
    [
        "envpool:CartPole-v1",
        "dm_control:cartpole/balance",
        "envs.libraries:rps",
        "envs.libraries:ale_vector",
        "envs.known:OldStyleWithSeed",
        "server",
        "pgx:tic_tac_toe",
    ],
)
def test_startup_and_profile_on_other_adapters(target, request):
    target = request.getfixturevalue("server") if target == "server" else target
    options = {"rounds": 1, "python": venv("jax") if "pgx" in target else None}
    assert set(statuses(envmeter.startup(target, **options), "phase").values()) == {"ok"}
    layers = envmeter.profile(target, duration=0.1, **options).tables["layers"]
    shares = {each.case["layer"]: each.metrics["share"].value for each in layers}
    assert sum(shares.values()) == pytest.approx(1)
    assert shares.get("left over", 0) < 1


def test_compare_names_the_phase_that_regressed_and_gates_on_it():
    for name, delay in (("base", 20), ("new", 600)):
        envmeter.startup(
            "envs.known:Walk", rounds=4, env_arg={"reset_ms": delay}, output=f"{name}.jsonl"
        )
    report = envmeter.compare("base.jsonl", "new.jsonl", gate=True)
    assert message(report, "slower").startswith("The new side is slower: first_reset")
    assert report.exit_status == 1


def test_a_whitelist_picks_functions_and_warns_of_what_it_cannot_find():
    Path("list.yaml").write_text(
        "env_creation: ['envs.phased:*', 'no.such:*', '*:reset']\nwarm_up: [x]"
    )
    report = envmeter.startup(phased.Phased, rounds=1, top_n=1, whitelist="list.yaml")
    assert len(functions(report, "env_creation")) == 3
    assert value(report, "own_ms", "functions", function="no.such:*") == 0
    assert set(functions(report, "first_reset")) == {"envs.known:reset", "gymnasium.core:reset"}
    assert len(functions(report, "first_step")) == 1
    assert codes(report, "warning") == ["whitelist", "whitelist"]


BOMB = "a: &a [x, x]\n" + "".join(
    f"{chr(98 + n)}: &{chr(98 + n)} [{f'*{chr(97 + n)},' * 9}]\n" for n in range(20)
)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("first_step: [a\nb: c", "on line 2"),
        ("\n- a\n- b", "line 2: it must map phases"),
        ("close: [a]\nfirst_step: abc", "line 2: first_step must be a list of strings"),
        ("first_step:\n  - a\n  - 3", "line 3: first_step must be a list of strings"),
        ("first_step:\n  - *:step", "quotes"),
        ("a: [b]\n\x00", "line 2: it holds a control"),
        ("a: !!python/object/apply:os.getpid []\nb: 1", "line 2"),
        (BOMB, "list of strings"),
        ("a: &a [" + "x," * 5000 + "]\n" + "b: *a\n" * 5000, "more than 10,000"),
        ("[" * 100_000, "far larger"),
        ("#" * (2**20 + 1), "limit of 1 MB"),
        (None, "Cannot read the whitelist"),
    ],
    ids=range(12),
)
def test_a_bad_whitelist_is_refused_before_anything_starts(text, advice, monkeypatch):
    monkeypatch.setattr("envmeter.api.study.LocalHost.launch", None)
    if text is not None:
        Path("list.yaml").write_text(text)
    with pytest.raises(envmeter.UsageError, match=advice):
        envmeter.startup("CartPole-v1", whitelist="list.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_whitelist_reads_the_same_however_it_was_saved(encoding):
    Path("list.yaml").write_bytes("\r\nFirst_Step:\r\n\r\n  - 'é:*'\r\n".encode(encoding))
    assert whitelist.read(Path("list.yaml")) == {"first_step": ["é:*"]}
    Path("list.yaml").write_text("# nothing\n", encoding)
    assert whitelist.read(Path("list.yaml")) == {}


def exported(kind, **options):
    report = envmeter.startup(
        "envs.known:Walk", rounds=1, isaac_format=kind, output_path=kind, **options
    )
    return report, {each.name: json.loads(each.read_text()) for each in Path(kind).iterdir()}


@pytest.mark.extended
def test_isaac_labs_other_formats():
    report, files = exported("schema", env_arg={"reset_ms": 30})
    (bundle,) = files.values()
    assert list(bundle) == [
        "run",
        "versions",
        "hardware",
        "phases",
        "config",
        "extra",
        "schema_version",
    ]
    both_ms = value(report, "hidden_imports_ms", phase="env_creation") + sum(
        value(report, "wall_ms", phase=each) for each in ("env_creation", "first_reset")
    )
    assert bundle["phases"]["env_creation"]["total_time_s"] == pytest.approx(both_ms / 1000)

    _, files = exported("OsmoKPIFile")
    assert len(files) == 9
    assert all(
        name.endswith(f"_{each['phase']}.json") and ":" not in name for name, each in files.items()
    )

    for kind in ("LocalLogMetrics", "summary"):
        report, files = exported(kind)
        ((*_, step, _, _, _),) = files.values()
        first = step["measurements"][0]
        assert first == first | {
            "name": "benchmark_startup first_step Wall Clock Time",
            "unit": "ms",
        }
        assert all(type(each["value"]) is float for each in step["measurements"])
        assert step["metadata"][0] == {
            "name": "benchmark_startup first_step phase",
            "data": "first_step",
            "type": "string",
        }
    assert "|   Wall Clock Time: " in message(report, "saved")


def test_the_files_of_3_0_are_in_seconds_and_from_the_one_profiled_run():
    report, files = exported("omniperf-3", env_arg={"reset_ms": 30}, top_n=2)
    (phases,) = files.values()
    (profiled,) = (trial.data for trial in store.read(report.record).of("start-functions"))
    assert phases["first_step"]["Wall Clock Time"] == profiled["seconds"]["first_step"]
    creation = phases["env_creation"]
    assert 0.03 <= creation["<built-in method time.sleep> Own Time"] <= creation["Wall Clock Time"]
    assert creation["<built-in method time.sleep> Calls"] == 1


def test_a_part_that_imports_is_not_longer_than_its_whole():
    Path("scene.py").write_text(
        "import time\nfrom envs.known import Walk\nclass Scene(Walk):\n"
        "    def __init__(self):\n        super().__init__()\n"
        "        start = time.perf_counter()\n        import envs.slow_import\n"
        "        self.startup_timings = {'scene': time.perf_counter() - start}"
    )
    report = envmeter.startup("scene.py:Scene", rounds=1)
    part_ms = value(report, "wall_ms", "sub_timings", name="scene")
    assert 150 <= part_ms <= value(report, "wall_ms", phase="env_creation")
