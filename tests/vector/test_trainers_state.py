"""Whatever the trainer's process holds or does, all rows behave alike, and nothing hangs."""

import multiprocessing
import os
import random
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from envs import trainers_state
from envs.trainers_state import Cores, GlobalDraws, Keys, Level, ModuleDraws, OneInfoForAll, Shows

from envmeter import SharedVectorEnv

pytestmark = pytest.mark.timeout(120)
ACTIONS = np.zeros(4, int)
IMPORTS = "import os, signal, numpy, envmeter\nfrom envs.trainers_state import *\n"


@pytest.fixture(params=[None, "fork"])
def context(request):
    return request.param


def opened(env_fns, context=None):
    return closing(SharedVectorEnv(env_fns, workers=2, context=context))


def shown(vector, steps=0):
    batches = [vector.reset()[0], *(vector.step(ACTIONS)[0] for _ in range(steps))]
    return np.ravel(batches).tolist()


def run_script(text):
    """Run a file that has no main guard, in a process group of its own."""
    Path("train.py").write_text(IMPORTS + textwrap.dedent(text))
    return subprocess.run(
        [sys.executable, "train.py"],
        capture_output=True,
        text=True,
        timeout=100,
        start_new_session=True,
    )


def test_torch_works_in_an_environment_after_the_trainer_has_used_its_threads():
    ended = run_script("""
        import torch
        torch.set_num_threads(2)
        def product():
            torch.set_num_threads(2)
            return (torch.ones(300, 300) @ torch.ones(300, 300))[0, 0]
        product()
        vector = envmeter.SharedVectorEnv([lambda: Shows(product)] * 2, workers=2)
        print(vector.reset()[0].ravel())
    """)
    assert (ended.stdout, ended.stderr) == ("[300. 300.]\n", "")


def test_dict_spaces_go_by_key(context):
    with opened([partial(Keys, keys) for keys in ("abc", "cab", "bca", "cba")], context) as vector:
        observations, _ = vector.reset()
        actions = {key: np.full((4, 1), ord(key)) for key in "cba"}
        np.testing.assert_equal(dict(observations), actions)
        np.testing.assert_equal(dict(vector.step(actions)[0]), actions)


def test_two_vectors_draw_apart_and_repeat_under_the_trainers_seeds(context):
    def draws():
        random.seed(0)
        np.random.seed(0)
        with opened([GlobalDraws] * 4, context) as one, opened([GlobalDraws] * 4, context) as two:
            return shown(one, 2) + shown(two, 2)

    first = draws()
    assert len(set(first)) == len(first)
    assert draws() == first


def test_the_trainer_draws_the_numbers_that_it_would_without_the_vector():
    def draws(use_vector):
        random.seed(0)
        np.random.seed(0)
        use_vector()
        return [random.random() for _ in range(700)], np.random.random(700).tolist()

    with opened([Shows] * 4) as vector:
        assert draws(vector.reset) == draws(list)


@pytest.mark.parametrize("place", ["module", "object in a module", "closure"])
def test_workers_do_not_repeat_each_others_draws_from_one_generator(place, context):
    generator = np.random.default_rng(0)
    env_fn = {
        "module": ModuleDraws,
        "object in a module": lambda: Shows(trainers_state.draw_goal),
        "closure": lambda: Shows(generator.random),
    }[place]
    with opened([env_fn] * 4, context) as vector:
        numbers = shown(vector, 2)
    assert len(set(numbers)) == len(numbers)


def test_a_later_change_of_a_closure_reaches_no_row(context):
    curriculum = {"level": 1}
    with opened([lambda: Shows(lambda: curriculum["level"])] * 4, context) as vector:
        curriculum["level"] = 9
        assert shown(vector) == [1] * 4


def test_an_earlier_setting_and_registration_reach_all_rows(context, monkeypatch):
    monkeypatch.setattr(trainers_state, "LEVEL", 7)
    spec = gymnasium.envs.registration.EnvSpec("Level-v0", Level)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    with opened([lambda: gymnasium.make("Level-v0")] * 4, context) as vector:
        assert shown(vector) == [7] * 4


def test_settings_in_the_forms_that_people_use_reach_all_rows():
    Path("config.py").write_text(
        textwrap.dedent("""
        import numpy
        class Maze: size = 1
        class Options: pass
        LEVEL, OPTIONS, TABLE = 1, Options(), {"level": 1, "dtype": numpy.float32}
        _DRAWN = numpy.random.default_rng().random()
        def configure(arguments):
            global LEVEL
            Maze.size = LEVEL = OPTIONS.level = TABLE["level"] = arguments.size
            assert LEVEL
        def read(): return Maze.size, LEVEL, OPTIONS.level, TABLE["level"], _DRAWN
    """)
    )
    ended = run_script("""
        import config, types
        config.configure(types.SimpleNamespace(size=9))
        vector = envmeter.SharedVectorEnv([lambda: Shows(config.read)] * 2, workers=2)
        assert vector.call("read") == (config.read(),) * 2
    """)
    assert ended.stderr == ""


def test_the_scripts_classes_keep_their_state_and_share_their_globals(context):
    ended = run_script(f"""
        import functools
        generator, state = numpy.random.default_rng(0), {{"level": 0}}
        @functools.lru_cache
        def one(depth=1): return one(0) if depth else 1
        class Task:
            def draw(self): return generator.random()
        class Drawing(Shows):
            task = Task()
            def __init__(self):
                super().__init__(lambda: self.unit * self.task.draw() + state["level"])
            @functools.cached_property
            def unit(self): return one()
        class Levels(gymnasium.Wrapper):
            def raise_level(self): state["level"] = 7
        gymnasium.register("Drawing-v0", Drawing)
        env_fns = [lambda: Levels(gymnasium.make("Drawing-v0", disable_env_checker=True))] * 4
        vector = envmeter.SharedVectorEnv(env_fns, workers=2, context={context!r})
        vector.call("raise_level")
        numbers = []
        for _ in range(3):
            vector.set_attr("task", Task())
            numbers += vector.reset()[0].ravel().tolist()
        print(len(set(numbers)), min(numbers) > 7)
    """)
    assert (ended.stdout, ended.stderr) == ("12 True\n", "")


def test_a_worker_does_not_take_the_trainers_deeds_for_its_own():
    trainers_state.Connects()
    with opened([trainers_state.Connects] * 2) as vector:
        assert shown(vector) == [1, 1]


def test_an_info_is_copied_before_the_next_instance_reuses_it():
    with opened([partial(OneInfoForAll, partial(int, row)) for row in range(4)]) as vector:
        vector.reset()
        assert vector.step(ACTIONS)[4]["row"].tolist() == [0, 1, 2, 3]


def test_after_ctrl_c_a_slow_close_finishes(context):
    ended = run_script(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        vector = envmeter.SharedVectorEnv([SlowToClose] * 2, workers=2, context={context!r})
        os.killpg(0, signal.SIGINT)
        time.sleep(60)
    """)
    assert ended.stderr.count("KeyboardInterrupt") == 1
    assert len(list(Path().glob("video-*"))) == 2


def test_only_the_trainer_handles_a_signal_to_the_group(context):
    ended = run_script(f"""
        signal.signal(signal.SIGUSR1, lambda *_: print("saved", flush=True))
        vector = envmeter.SharedVectorEnv([Shows] * 2, workers=2, context={context!r})
        os.killpg(0, signal.SIGUSR1)
        print(vector.reset()[0].ravel())
    """)
    assert (ended.stdout, ended.stderr) == ("saved\n[0. 0.]\n", "")


def test_another_thread_can_read_attributes_while_it_steps():
    env_fns = [partial(Shows, partial(int, row)) for row in range(4)]
    with opened(env_fns) as vector, ThreadPoolExecutor() as threads:
        reads = threads.submit(lambda: {vector.call("read") for _ in range(300)})
        assert shown(vector, 1000) == [0, 1, 2, 3] * 1001
        assert reads.result() == {(0, 1, 2, 3)}


def test_it_works_in_the_worker_of_a_pool(context):
    ended = run_script(f"""
        import multiprocessing
        def trial(level):
            env_fns = [lambda: Shows(lambda: level)] * 2
            return envmeter.SharedVectorEnv(env_fns, context={context!r}).reset()[0].sum()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.map(trial, [1, 2]))
    """)
    assert (ended.stdout, ended.stderr) == ("2.0 4.0\n", "")


def test_a_forked_child_that_closes_it_leaves_it_working(context):
    with opened([partial(Shows, partial(int, row)) for row in range(4)], context) as vector:
        (child := multiprocessing.get_context("fork").Process(target=vector.close)).start()
        child.join()
        assert child.exitcode == 0
        assert shown(vector, 1) == [0, 1, 2, 3] * 2


def test_an_environment_and_its_helper_have_all_cores_or_those_that_it_chose(context):
    cores = os.sched_getaffinity(0)
    chooser = partial(Cores, {max(cores)})
    with opened([Cores, chooser, chooser, Cores], context) as vector:
        time.sleep(0.05)  # The workers go to sleep.
        expected = [len(cores), 1, 1, len(cores)]
        assert shown(vector, 3) == expected * 4
        assert list(vector.call("of_helper")) == expected
    assert os.sched_getaffinity(0) == cores
