import json
from pathlib import Path

import pytest
from envs import faulty, known, phased
from helpers import codes, message, row, statuses, value

import envmeter
from envmeter.studies.profile.layer_timers import LayerTimers

SHORT = {"rounds": 1, "duration": 0.3}


class Ticking:
    """A clock that costs one unit to read, as a real timer costs something."""

    now = 0.0

    def __call__(self):
        self.now += 1
        return self.now


def test_each_layer_gets_its_own_cost_without_that_of_the_timers():
    clock = Ticking()

    class Core:
        def step(self, action):
            clock.now += 70

        def reset(self):
            clock.now += 500
            self.step(0)

    class Outer:
        def __init__(self, env, cost):
            self.env, self.cost = env, cost

        def step(self, action):
            clock.now += self.cost
            self.env.step(action)

    env, tracer = Outer(Outer(core := Core(), 20), 10), LayerTimers(clock)
    tracer.attach(env)
    tracer.calibrate()
    tracer.read()
    env.step(0)
    core.reset()
    seconds, timers = tracer.read()
    assert seconds == pytest.approx({"Outer": 10, "Outer (2)": 20, "Core": 70, "reset": 570})
    assert timers == pytest.approx(8)


def test_steps_are_still_timed_after_a_reset_that_raised():
    clock = Ticking()

    class Core:
        def step(self, action):
            clock.now += 70

        def reset(self):
            raise ConnectionError

    core, tracer = Core(), LayerTimers(clock)
    tracer.attach(core)
    tracer.calibrate()
    with pytest.raises(ConnectionError):
        core.reset()
    core.step(0)
    assert tracer.read()[0]["Core"] == pytest.approx(70)


def test_the_costly_wrapper_is_named_and_the_flame_graph_is_valid():
    report = envmeter.profile(phased.wrapped, output="flame.speedscope.json", **SHORT)
    layers = ["RecordEpisodeStatistics", "Costly", "Walk", "reset", "left over"]
    assert list(statuses(report, "layer")) == layers
    assert sum(value(report, "share", layer=each) for each in layers) == pytest.approx(1)
    assert value(report, "own_us", layer="Costly") >= 19_900
    assert report.findings[0].case == {"layer": "Costly"}
    assert report.tables["functions"][0].case["function"] == "<built-in method time.sleep>"

    flame = json.loads(Path("flame.speedscope.json").read_text())
    assert flame == json.loads(report.record.with_suffix(".speedscope.json").read_text())
    (profile,) = flame["profiles"]
    heaviest = max(zip(profile["weights"], profile["samples"], strict=True))[1]
    names = [flame["shared"]["frames"][at]["name"] for at in heaviest]
    assert (names[0], names[-1]) == ("gymnasium.wrappers.common:step", "envs.phased:step")


@pytest.mark.parametrize(
    ("backend", "own"), [("sync", {"SyncVectorEnv"}), ("async", {"messaging", "waiting"})]
)
def test_a_vector_adds_rows_of_its_own(backend, own):
    report = envmeter.profile(phased.wrapped, backend=backend, envs=2, **SHORT)
    assert statuses(report, "layer").keys() >= own | {"Costly", "reset", "left over"}
    assert value(report, "own_us", layer="Costly") > 9_900


def test_a_script_is_profiled():
    report = envmeter.profile(known.Dialogue, episode=known.converse, **SHORT)
    assert report.findings[0].case == {"layer": "Dialogue"}


def test_native_frames_name_mujocos_own_functions():
    report = envmeter.profile("Ant-v5", native=True, **SHORT)
    native = [
        each.case["function"]
        for each in report.tables["functions"]
        if each.case["phase"] == "native"
    ]
    assert any(":mj_" in each for each in native), report


def test_a_refusal_to_attach_is_explained_and_the_rest_stands(tmp_path, monkeypatch):
    (program := tmp_path / "py-spy").write_text("#!/bin/sh\necho 'Permission Denied' >&2; exit 1")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    report = envmeter.profile(known.Walk, native=True, **SHORT)
    assert "SYS_PTRACE" in message(report, "not-profiled")
    assert report.tables["stacks"]
    assert report.exit_status == 0


def test_a_crash_is_a_row():
    report = envmeter.profile(faulty.Breaks, env_arg={"how": "segfault"}, **SHORT)
    assert "SIGSEGV" in row(report).error
    assert (codes(report), report.exit_status) == (["failed"], 3)


def test_a_server_has_round_trips_and_none_of_our_clients_functions(agents):
    report = envmeter.profile(f"{agents}/Asks", rounds=1, duration=0.05)
    assert [name for name, rows in report.tables.items() if rows] == ["layers"]
    assert "round trips" in message(report, "server-side")
