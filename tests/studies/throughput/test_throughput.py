"""`throughput` from end to end, on environments whose answers are known."""

import subprocess
import sys
from pathlib import Path

import pytest
from envs import faulty, known
from helpers import codes, message, quick, row, statuses, timings, value

import envmeter

CONTRACT = {
    *("steps_per_s", "frames_per_s", "episodes_per_s", "speedup", "step_p50_ms", "step_p99_ms"),
    *("reset_ms", "episode_p50_s", "cores_busy", "memory_mb"),
}
GYMNASIUMS = "sync,async,shared,threads,processes"
DEMO = "envmeter.demos.geography"


def run_code(report, backend):
    """As a user would: pasted into a script with no main guard."""
    code = timings(report, backend)[0]["built"]["code"]
    Path("train.py").write_text(
        f"{code}\nenvs.reset(); envs.step(envs.action_space.sample()); envs.close()"
    )
    subprocess.run([sys.executable, "train.py"], check=True)


def test_the_default_sweep_gives_every_metric_with_an_interval():
    report = envmeter.throughput("CartPole-v1", rounds=2, duration=0.15)
    backends = [
        "loop",
        "sync",
        "async",
        "shared",
        "native",
        "envpool",
        "envpool-async",
        "threads",
        "processes",
    ]
    assert statuses(report) == dict.fromkeys(backends, "ok")
    for each in report.tables["rates"]:
        # On a slow machine, a vector's window may end too few episodes to tell their length.
        is_short = each.case["envs"] > 1 and each.metrics["episodes_per_s"].value is None
        for name in CONTRACT - ({"episodes_per_s", "episode_p50_s"} if is_short else set()):
            metric = each.metrics[name]
            assert 0 <= metric.low <= metric.value <= metric.high, (each.case, name)
    assert "unfair" not in codes(report)
    assert "were interleaved" in message(report, "method")
    assert report.machine["packages"].keys() >= {"gymnasium", "numpy", "envpool"}
    assert report.exit_status == 0


@pytest.mark.parametrize("backend", ["sync", "async", "shared"])
def test_calls_that_only_reset_are_no_steps(backend):
    report = quick(known.Walk, backend, envs=2, episodes=100, env_arg={"length": 2})
    (timing,) = timings(report, backend)
    assert (timing["steps"], timing["episodes"], timing["calls"]) == (200, 100, 149)


def test_fixed_steps_are_shared_out_exactly():
    report = quick(known.Walk, "threads,processes", workers=3, steps=1000)
    assert [timings(report, each)[0]["steps"] for each in ("loop", "threads", "processes")] == [
        1000
    ] * 3


def test_a_slow_close_is_outside_the_clock_and_frames_are_counted_apart():
    report = quick(known.Walk, env_arg={"step_ms": 1, "frame_skip": 4, "close_ms": 2000})
    rate = value(report, "steps_per_s")
    assert timings(report, "loop")[0]["seconds"] < 2
    assert rate < 1000
    assert value(report, "frames_per_s") == pytest.approx(4 * rate)


def test_compilation_is_reported_apart_from_the_steady_rate():
    report = quick(known.Compiles)
    assert value(report, "warm_up_s") >= 2 > 1 > timings(report, "loop")[0]["seconds"]
    assert "first step" in message(report, "warm-up")


@pytest.mark.extended
def test_slow_resets_stall_a_batch():
    report = quick(known.SlowResets, "async", envs=4, duration=1.5)
    assert "async x4 loses" in message(report, "reset-stall")
    assert "unbroken" in row(report, backend="async").labels


def test_vectors_are_unsupported_for_a_reward_that_is_not_one_number():
    report = quick(known.Team, "sync,async,shared", envs=2)
    vectors = dict.fromkeys(("sync", "async", "shared"), "unsupported")
    assert statuses(report) == {"loop": "ok", **vectors}
    assert "one number as a reward" in row(report, backend="shared").error
    assert codes(report, "error") == []


def test_more_library_threads_than_cores_names_the_variable():
    assert "OMP_NUM_THREADS=1" in message(quick(known.Threaded, duration=1), "oversubscribed")


@pytest.mark.parametrize("where", ["observation", "info", "list", "method"])
def test_only_legal_actions_are_played(where):
    report = quick(known.Masked, "sync,async,shared", envs=2, env_arg={"where": where})
    assert set(statuses(report).values()) == {"ok"}, report
    assert 0 < value(report, "mask_share", backend="loop") < 1


@pytest.mark.extended
@pytest.mark.parametrize("target", [known.Nested, known.MaskedParts, known.Locked])
def test_any_space_works_and_nothing_is_pickled(target):
    report = quick(target, GYMNASIUMS, envs=2)
    assert set(statuses(report).values()) == {"ok"}, report


@pytest.mark.parametrize("target", [known.OldStyle, known.OldStyleWithSeed])
def test_the_old_api_is_not_mistaken_for_a_pair(target):
    report = quick(target, "loop,sync", steps=50)
    assert statuses(report) == {"loop": "ok", "sync": "unsupported"}
    assert timings(report, "loop")[0]["episodes"] == 10
    assert report.exit_status == 0


def test_an_environment_with_children_runs_everywhere_and_so_does_the_code_for_it():
    report = quick(known.Parent, GYMNASIUMS, envs=2)
    assert set(statuses(report).values()) == {"ok"}, report
    run_code(report, "async")
    run_code(report, "shared")


def test_the_shared_vectors_own_processes_are_not_taken_for_a_librarys_threads():
    report = quick("CartPole-v1", "shared", duration=0.5)
    assert "oversubscribed" not in codes(report, "warning")


def test_the_recommended_code_runs():
    run_code(quick("CartPole-v1", "native", envs=1024), "native")


@pytest.mark.parametrize(("backend", "needs_asking"), [("async", True), ("shared", False)])
def test_an_environment_that_dies_in_a_fork_is_spawned(backend, needs_asking):
    report = quick(faulty.DiesInFork, backend, envs=2)
    assert ("context='spawn'" in timings(report, backend)[0]["built"]["code"]) == needs_asking


def test_a_vector_is_swept_if_its_factory_takes_a_size():
    assert [
        each.case["envs"] for each in quick(known.vector, "native", envs="2,4").tables["rates"]
    ] == [1, 2, 4]
    fixed = quick(known.three, "native,loop", envs="3,4")
    assert [each.status for each in fixed.tables["rates"]] == ["unsupported", "ok", "unsupported"]
    assert value(fixed, "speedup", envs=3) is None


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"policy": known.slow_policy}, "policy-bound"),
        ({"policy_ms": 5}, "policy-bound"),
        ({"policy_ms": 0.1, "env_arg": {"step_ms": 20}}, "env-bound"),
    ],
)
def test_the_limit_is_the_policy_or_the_environment(options, code):
    report = quick(known.Walk, "sync", envs=2, **options)
    assert code in codes(report)
    assert value(report, "steps_per_s", backend="loop") < 200


@pytest.mark.usefixtures("writable")
def test_a_script_plays_each_index_once_and_its_calls_are_counted(monkeypatch):
    monkeypatch.setenv("INDEX_FILE", "indices")
    report = quick(
        known.Dialogue, "processes,sync", workers=3, episode=known.note_index, episodes=10
    )
    assert statuses(report) == {"loop": "ok", "sync": "unsupported", "processes": "ok"}
    (timing,) = timings(report, "processes")
    assert (timing["steps"], timing["episodes"]) == (30, 10)
    assert set(map(int, Path("indices").read_text().split())) == set(range(10))


@pytest.mark.extended
def test_the_geography_demo_takes_five_steps_a_game_or_four_without_the_pin():
    for arguments, steps in (([], 20), (["pin=false", "reveal=false"], 16)):
        options = {"episode": f"{DEMO}:play", "episodes": 4, "workers": 2, "env_arg": arguments}
        report = quick(f"{DEMO}:Geography", "threads", **options)
        assert timings(report, "threads")[0]["steps"] == steps
        assert value(report, "episode_p50_s", backend="threads") > 0


@pytest.mark.extended
@pytest.mark.parametrize(
    "target", ["LunarLander-v3", "Ant-v5", "ale_py:ALE/Pong-v5", "minigrid:MiniGrid-Empty-5x5-v0"]
)
def test_real_environments(target):
    report = quick(target, "async", envs=2)
    assert statuses(report) == {"loop": "ok", "async": "ok"}
    skip = {"Ant-v5": 5, "ale_py:ALE/Pong-v5": 4}.get(target, 1)
    frames, steps = (
        value(report, each, backend="async") for each in ("frames_per_s", "steps_per_s")
    )
    assert frames == pytest.approx(skip * steps)


@pytest.mark.parametrize("backend", ["loop", "sync", "async", "shared"])
def test_a_window_ends_with_an_episode(backend):
    (timing,) = timings(
        quick(known.LateCost, backend, envs=2, budget=600, no_interleave=True), backend
    )
    assert timing["whole"]
    assert timing["episodes"] >= (1 if backend == "loop" else 2)
    assert timing["steps"] / timing["episodes"] == pytest.approx(100, abs=1)


def test_episodes_that_are_too_long_are_partial_with_the_option_that_covers_them():
    report = quick("Pendulum-v1", env_arg={"max_episode_steps": 10**8})
    assert report.findings[1].code == "partial"
    assert "Its limit is 100,000,000 steps: try --budget" in report.findings[1].message
    assert "no whole episode" in message(report, "recommendation")


def test_an_environment_with_its_own_clock_is_never_paused():
    report = quick(known.Paced, "sync", envs=2, duration=0.5)
    assert "own clock" in message(report, "paced")
    assert {each["pacing"] for each in timings(report, "loop")} == {"sequential"}
    assert value(report, "steps_per_s", backend="loop") < 60


@pytest.mark.parametrize(
    ("target", "words"), [(faulty.BreaksWhenPaused, "pauses"), (faulty.BreaksWhenForked, "forks")]
)
def test_a_failure_that_envmeter_caused_is_not_the_environments(target, words):
    report = quick(target)
    assert statuses(report) == {"loop": "ok"}
    assert f"without {words}" in message(report, "disturbed")


@pytest.mark.parametrize(
    ("first_line", "forked"),
    [("", True), ("import os; os.environ['OMP_NUM_THREADS'] = '7'", False)],
)
def test_workers_are_forked_unless_the_users_code_configures_a_library_first(first_line, forked):
    Path("own.py").write_text(f"{first_line}\nfrom envs.known import Walk")
    assert timings(quick("own.py:Walk"), "loop")[0]["forked"] == forked


def test_the_cpu_of_short_lived_children_counts():
    (timing,) = timings(quick(known.Sandbox, duration=0.5), "loop")
    assert timing["usage"]["cpu_s"] > 3 * timing["usage"]["lead_cpu_s"]


def test_garbage_collection_is_named_here_and_in_a_profile():
    assert "gc.freeze()" in message(quick(known.Collects), "gc-pauses")
    assert "gc-pauses" in codes(envmeter.profile(known.Collects, rounds=1, duration=0.1))


def test_a_serial_vector_is_called_so():
    assert "SharedVectorEnv" in message(quick(known.three, "native"), "serial-vector")


@pytest.mark.parametrize("target", ["my-env.py:Walk", "my-env.py:Own-v0", "deep/own.py:Walk"])
def test_every_printed_line_runs(target):
    (file := Path(target.partition(":")[0])).parent.mkdir(exist_ok=True)
    file.write_text(
        "import gymnasium\nfrom envs.known import Walk\ngymnasium.register('Own-v0', Walk)"
    )
    report = quick(target, GYMNASIUMS, envs=2, workers=2)
    lines = ["def rollout(env): env.reset(); env.step(env.action_space.sample()); print('ran')"]
    for backend in ["loop", *GYMNASIUMS.split(",")]:
        lines.append(timings(report, backend)[0]["built"]["code"])
        independent = "[(each.start(), each.join()) for each in workers]"
        uses = {"loop": "rollout(env)", "threads": independent, "processes": independent}
        lines.append(uses.get(backend, "rollout(envs); envs.close()"))
    Path("train.py").write_text("\n".join(lines))
    assert subprocess.check_output([sys.executable, "-u", "train.py"], text=True) == "ran\n" * 8
