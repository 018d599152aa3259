import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, LOOPBACK_ONLY, ROOT, cli, codes, message, saved, value, venv

import envmeter
from envmeter.model import decode, store
from envmeter.studies.watch.results import Run

TRAININGS = ROOT / "benchmarks/trainings.py"
OWN_API = """
import os, sys, time
class Game:
    def reset(self): pass
    def step(self, action): time.sleep(0.002)
game = Game()
game.reset()
for number in range(int(sys.argv[1])):
    game.step(0)
    if number == 100: open("going", "w").write(str(os.getpid()))
"""


def script(text):
    Path("train.py").write_text(text)
    return [sys.executable, "train.py"]


def test_the_command_keeps_its_arguments_input_output_status_path_and_sitecustomize(monkeypatch):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("MINE = 'mine'")
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    Path("train.py").write_text(
        "import sys, sitecustomize\n"
        "print(sys.argv[1:], input(), sitecustomize.MINE, sys.path)\n"
        "sys.exit(7)"
    )
    command = ["sh", "-c", f'{sys.executable} -m train "$@"', "-", "--json", "a b", "$HOME"]
    plain = subprocess.run(command, input="typed", capture_output=True, text=True)
    done = cli("watch", "--json", "--", *command, input="typed")
    assert (done.returncode, done.stderr) == (7, plain.stdout)
    assert codes(saved(done)) == ["no-environment", "command-failed"]


def test_a_class_with_its_own_api_is_pointed_out_and_then_watched():
    command = [*script(OWN_API), "30"]
    assert "--target Game" in message(envmeter.watch(command), "no-environment")
    report = envmeter.watch(command, target="train.py:Game")
    assert value(report, "calls", phase="env_step") == 30
    assert sum(each["share"] for each in report.rows("phases")) == pytest.approx(1)
    assert codes(report) == ["env-bound", "partial"]


def test_a_python_that_ignores_the_hook_is_explained():
    report = envmeter.watch([sys.executable, "-I", "-c", "pass"])
    assert "No Python process loaded the hook" in message(report, "no-environment")
    assert report.exit_status == 0


def test_a_fault_in_the_hook_never_stops_the_training():
    breaks = "import sys; sys.modules['_envmeter_hook.timeline'].log2 = None\n"
    report = envmeter.watch([*script(breaks + OWN_API), "101"], target="Game")
    assert Path("going").exists()
    assert ("hook-failed" in codes(report), report.exit_status) == (True, 0)


@pytest.mark.parametrize("ending", ["seconds", "ctrl-c", "crash"])
def test_a_run_that_is_cut_short_is_reported_and_ended(ending):
    limit = ["--seconds", "3"] if ending == "seconds" else []
    process = subprocess.Popen(
        [*COMMAND, "watch", "--json", "--target", "Game", *limit, *script(OWN_API), "1000000"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not (Path("going").exists() and Path("going").read_text()) and process.poll() is None:
        time.sleep(0.02)
    trainer = psutil.Process(int(Path("going").read_text()))
    if ending == "ctrl-c":
        process.send_signal(signal.SIGINT)
    elif ending == "crash":
        trainer.kill()
    report = envmeter.report(json.loads(process.communicate()[0])["record"])
    assert process.returncode == {"seconds": 0, "ctrl-c": 130, "crash": 137}[ending]
    assert "env-bound" in codes(report)
    assert not trainer.is_running()


def test_a_vector_is_counted_once_with_its_workers_cpu_and_a_pickled_class_needs_no_hook():
    report = envmeter.watch(
        script(
            "import cloudpickle, gymnasium as gym, time\n"
            "from envs.known import Walk\n"
            "class Slow(Walk):\n"
            "    def step(self, action):\n"
            "        end = time.thread_time() + 0.002\n"
            "        while time.thread_time() < end: pass\n"
            "        return super().step(action)\n"
            "open('class', 'wb').write(cloudpickle.dumps(Slow))\n"
            "vector = gym.vector.AsyncVectorEnv([Slow] * 2, context='fork')\n"
            "vector = gym.wrappers.vector.RecordEpisodeStatistics(vector)\n"
            "vector.reset(seed=0)\n"
            "for _ in range(200): vector.step(vector.action_space.sample())\n"
        )
    )
    assert value(report, "calls", phase="env_step") == 200
    assert value(report, "worker_cpu_s", phase="env_step") > 0.3
    assert "400 steps of RecordEpisodeStatistics x2" in message(report, "env-bound")
    loads = "import pickle; e = pickle.load(open('class', 'rb'))(); e.reset(); e.step(0)"
    subprocess.run([sys.executable, "-c", loads], check=True)


def test_a_serial_vector_of_steps_that_wait_is_told_to_use_processes():
    report = envmeter.watch(
        script(
            "import gymnasium as gym\nfrom envs.known import Walk\n"
            "vector = gym.vector.SyncVectorEnv([lambda: Walk(1000, step_ms=10)] * 4)\n"
            "vector.reset(seed=0)\n"
            "for _ in range(55): vector.step(vector.action_space.sample())\n"
        ),
        output="run.html",
    )
    assert value(report, "training_speedup", "gains", change="async x4") > 1.15
    assert "The algorithm gets the same batches" in message(report, "recommendation")
    assert "The phases over time" in Path("run.html").read_text()


@pytest.mark.extended
@pytest.mark.parametrize(
    ("words", "calls", "updates"),
    [
        (["sb3_ppo", "envs=4", "updates=1", "horizon=256", "evaluate=1"], 64, 16),
        (["sb3_ppo", "envs=2", "updates=1", "horizon=128", "vector=SubprocVecEnv"], 64, 8),
        (["sb3_sac", "steps=105"], 105, 15),
        (["torchrl_collector", "batches=1"], 100, 20),
    ],
    ids=["ppo", "subprocesses", "sac", "torchrl"],
)
def test_real_trainers_have_their_steps_and_updates_counted(words, calls, updates):
    report = envmeter.watch([sys.executable, TRAININGS, *words])
    assert value(report, "calls", phase="env_step") == calls
    assert value(report, "calls", phase="learning") == updates
    assert ("evaluation" in codes(report)) == ("evaluate=1" in words)
    assert words[0] != "torchrl_collector" or "200 steps" in report.findings[0].message


@pytest.mark.extended
def test_a_seeded_run_ends_with_the_same_weights(capfd):
    command = [sys.executable, TRAININGS, "plain_ppo", "updates=2"]
    subprocess.run(command, check=True)
    assert envmeter.watch(command).exit_status == 0
    plain, watched = (json.loads(each)["weights"] for each in capfd.readouterr().out.splitlines())
    assert plain == watched


@pytest.mark.extended
def test_a_jitted_loop_in_a_venv_without_envmeter_is_said_to_be_out_of_sight():
    code = (
        "import gymnax, jax; env, p = gymnax.make('CartPole-v1'); env.reset(jax.random.key(0), p)"
    )
    assert "jitted loop" in message(envmeter.watch([venv("jax"), "-c", code]), "no-environment")


@pytest.mark.parametrize(
    ("command", "advice"), [("train.py", "Put python before it"), ("", "Name the command")]
)
def test_a_command_that_cannot_run_is_refused(command, advice):
    with pytest.raises(envmeter.UsageError, match=advice):
        envmeter.watch(command)


@pytest.mark.parametrize("lines", ["often", "as rarely as after a day"])
def test_a_killed_watch_leaves_a_record_of_what_it_saw(lines):
    rarely = "import sys; sys.modules['_envmeter_hook.timeline'].WRITE_S = 600\n"
    command = [*script(OWN_API if lines == "often" else rarely + OWN_API), "1000000"]
    process = subprocess.Popen(
        [*COMMAND, "watch", "--target", "Game", *command], start_new_session=True
    )
    try:
        while steps_on_record() < 100:
            assert process.poll() is None
            time.sleep(0.2)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    report = envmeter.report(*Path(".envmeter").glob("*.jsonl"))
    assert value(report, "calls", phase="env_step") >= 100
    assert {"incomplete", "env-bound"} <= set(codes(report))


def steps_on_record():
    trials = [t for file in Path(".envmeter").glob("*.jsonl") for t in store.read(file).trials]
    sites = [totals["sites"][0] for trial in trials for totals in trial.data["timeline"]]
    return max((site["calls"] for site in sites), default=0)


def test_the_finished_run_replaces_its_drafts(monkeypatch):
    monkeypatch.setattr("envmeter.studies.watch.command.SAVE_S", 0.05)
    report = envmeter.watch([*script(OWN_API), "200"], target="Game")
    assert len(store.read(report.record).of("watched-run")) == 1
    assert value(envmeter.report(report.record), "calls", phase="env_step") == 200


def test_a_batched_simulator_under_gymnasiums_wrappers_counts_all_its_rows():
    report = envmeter.watch(
        script(
            "import gymnasium as gym\nfrom envs.known import Walk\n"
            "class Rows(Walk): num_envs = 4096\n"
            "gym.register('Rows-v0', Rows)\n"
            "(env := gym.make('Rows-v0')).reset()\n"
            "for _ in range(5): env.step(0)\n"
        )
    )
    assert "20,480 steps" in report.findings[0].message
    assert "recommendation" not in codes(report)


def test_the_hot_line_is_found_though_the_next_one_releases_the_interpreter():
    report = envmeter.watch(
        script(
            "import os, time\n"
            "class Game:\n"
            "    def step(self):\n"
            "        for _ in range(100_000): pass\n"
            "        os.stat('.')\n"
            "game, end = Game(), time.process_time() + 1.5\n"
            "while time.process_time() < end: game.step()\n"
        ),
        target="Game",
    )
    hottest = report.rows("lines")[0]
    assert (hottest["phase"], hottest["file"], hottest["line"]) == ("env_step", "train.py", 4)


def test_recurring_saves_are_not_taken_for_learning():
    saves = "    if number % 20 == 19: save_checkpoint()\n"
    code = f"def save_checkpoint(): time.sleep(0.15)\n{OWN_API}{saves}"
    report = envmeter.watch([*script(code), "120"], target="Game")
    assert "learner-bound" not in codes(report)
    assert value(report, "seconds", phase="other") > 0.7


def test_a_launchers_worker_gets_one_interrupt_to_save_on():
    Path("worker.py").write_text(
        "import signal, time\n"
        "def save(*_): print('interrupted', file=open('log', 'a')); time.sleep(1); exit()\n"
        "signal.signal(signal.SIGINT, save)\n"
        "time.sleep(60)\n"
    )
    launcher = script(
        "import signal, subprocess, sys, time\n"
        "worker = subprocess.Popen([sys.executable, 'worker.py'], start_new_session=True)\n"
        "signal.signal(signal.SIGINT, lambda *_: time.sleep(0.2) or worker.send_signal(2))\n"
        "worker.wait()\n"
    )
    subprocess.run(
        [*COMMAND, "watch", "--seconds", "2", *launcher],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert Path("log").read_text() == "interrupted\n"


@pytest.mark.extended
def test_a_step_and_an_update_can_be_compiled_whole():
    report = envmeter.watch(
        script(
            "import gymnasium, torch\n"
            "class Drift(gymnasium.Env):\n"
            "    def step(self, action): return action + 1\n"
            "whole = dict(fullgraph=True, backend='eager')\n"
            "assert torch.compile(Drift().step, **whole)(torch.ones(2)).sum() == 4\n"
            "(weight := torch.ones(2, requires_grad=True)).sum().backward()\n"
            "optimiser = torch.optim.SGD([weight], 0.5)\n"
            "torch.compile(optimiser.step, backend='eager')()\n"
            "assert weight.sum() == 1\n"
        )
    )
    assert (codes(report), report.exit_status) == (["no-environment"], 0)


@pytest.mark.extended
@pytest.mark.parametrize(("trainer", "size"), [("tianshou_a2c", 16), ("skrl_a2c", 4)])
def test_a_librarys_batch_and_its_evaluation_at_the_same_call_are_seen(trainer, size, monkeypatch):
    (packages,) = venv("trainers").parents[1].glob("lib/*/site-packages")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    monkeypatch.setattr("envmeter.studies.watch.plan.LEAST_TRAINING_S", 3600)
    report = envmeter.watch([sys.executable, TRAININGS, trainer, "updates=4", "evaluate=1"])
    assert re.search(rf"2,048 steps of \w+ x{size} ", report.findings[0].message)
    assert value(report, "training_speedup", "gains", change="half the evaluation") > 1


@pytest.mark.exhaustive
def test_rllibs_batch_and_its_evaluation_are_seen(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))
    monkeypatch.setattr("envmeter.studies.watch.plan.LEAST_TRAINING_S", 3600)
    training = [venv("rllib"), TRAININGS, "rllib_ppo", "updates=4", "evaluate=1"]
    report = envmeter.watch([*LOOPBACK_ONLY, *map(str, training)])
    assert re.search(r"steps of \w+ x4 ", report.findings[0].message)
    assert value(report, "training_speedup", "gains", change="half the evaluation") > 1


@pytest.mark.exhaustive
def test_a_save_under_torchrun_is_not_interrupted_again():
    Path("worker.py").write_text(
        "import gymnasium, signal, time\n"
        "def save(*_):\n"
        "    print('begun', file=open('log', 'a')); time.sleep(2)\n"
        "    print('saved', file=open('log', 'a')); exit()\n"
        "signal.signal(signal.SIGINT, save)\n"
        "env = gymnasium.make('CartPole-v1')\n"
        "while True: env.reset(); env.step(0); time.sleep(0.01)\n"
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    words = [*LOOPBACK_ONLY, *COMMAND, "watch", "--seconds", "15", "--", *torchrun, "worker.py"]
    subprocess.run(words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert Path("log").read_text() == "begun\nsaved\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_save_after_a_signal_to_the_whole_group_is_not_interrupted(number):
    saves = (
        "import signal, time\n"
        "def save(*_): print('begun', flush=True); time.sleep(1.5); print('saved'); exit()\n"
        "signal.signal(signal.SIGINT, save); signal.signal(signal.SIGTERM, save)\n"
        "print('ready', flush=True); time.sleep(60)\n"
    )
    process = subprocess.Popen(
        [*COMMAND, "watch", *script(saves)],
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    process.stdout.readline()
    os.killpg(process.pid, number)
    assert process.communicate()[0].startswith(b"begun\nsaved\n")


def test_one_late_call_of_a_grader_does_not_make_rollouts_of_a_training():
    graded = f"def reward(completion): time.sleep(0.05)\n{OWN_API}reward('text')\n"
    report = envmeter.watch([*script(graded), "100"], target="Game")
    assert value(report, "calls", phase="acting") == 100


def test_trainings_in_turn_are_not_taken_for_concurrent_ones():
    one = " ".join([*script(OWN_API), "100"])
    report = envmeter.watch(["sh", "-c", f"{one}; {one}"], target="Game")
    assert (report.findings[0].code, "trained 2 times" in repr(report)) == ("env-bound", True)


def test_a_wrapper_that_is_outermost_only_in_evaluation_is_timed_there():
    report = envmeter.watch(
        script(
            "import gymnasium as gym, time\nfrom envs.known import Walk\n"
            "class Slow(gym.Wrapper):\n"
            "    def step(self, action): time.sleep(0.005); return self.env.step(action)\n"
            "(env := gym.wrappers.TimeLimit(Slow(Walk(1000)), 1000)).reset()\n"
            "for _ in range(20): env.step(0)\n"
            "def evaluate(env):\n"
            "    env.reset()\n"
            "    for _ in range(30): env.step(0)\n"
            "evaluate(Slow(Walk(1000)))\n"
        )
    )
    assert "It steps in evaluate (train.py:9)" in message(report, "evaluation")
    assert value(report, "seconds", phase="env_step") > 0.1


def test_a_python_thread_at_work_is_not_taken_for_the_pool():
    report = envmeter.watch(
        script(
            "import concurrent.futures, hashlib, numpy, time\n"
            "helper = concurrent.futures.ThreadPoolExecutor(1)\n"
            "class Game:\n"
            "    def step(self): helper.submit(hashlib.sha512, bytes(2**22)).result()\n"
            "while time.process_time() < 1: Game().step()\n"
        ),
        target="Game",
    )
    (trial,) = store.read(report.record).of("watched-run")
    assert decode(Run, trial.data).timeline[-1].busy_pool_threads == 0


@pytest.mark.extended
def test_workers_that_each_keep_a_pool_of_pytorch_at_work_are_oversubscribed():
    report = envmeter.watch(
        script(
            "import gymnasium as gym, os, time, torch\nfrom envs.known import Walk\n"
            "class Encoded(Walk):\n"
            "    def step(self, action):\n"
            "        torch.set_num_threads(os.cpu_count() + 1)\n"
            "        torch.ones(400, 400) @ torch.ones(400, 400)\n"
            "        return super().step(action)\n"
            "vector = gym.vector.AsyncVectorEnv([Encoded] * 2, context='fork')\n"
            "vector.reset(seed=0)\n"
            "end = time.monotonic() + 1.8\n"
            "while time.monotonic() < end: vector.step(vector.action_space.sample())\n"
        )
    )
    assert "OMP_NUM_THREADS=1" in message(report, "oversubscribed")
