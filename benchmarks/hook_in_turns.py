"""Run under `watch`: trains PPO with the hook on and off in turns, and prints the times."""

import gc
import json
import random
import sys
import threading
import time
from types import SimpleNamespace

import torch
from _envmeter_hook import sampler, timers
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from torch.optim.optimizer import _global_optimizer_post_hooks as optimiser_hooks

PAIRS, STEPS = 300, 128

torch.set_num_threads(1)
task, envs = sys.argv[1], int(sys.argv[2])
model = PPO("MlpPolicy", make_vec_env(task, envs), n_steps=STEPS // envs, device="cpu")
model.learn(10 * STEPS)

kinds = [kind for kind in gc.get_objects() if issubclass(type(kind), type)]
methods = [(kind, name, vars(kind).get(name)) for kind in kinds for name in timers.METHODS]
timed = [(kind, name, method) for kind, name, method in methods if hasattr(method, timers.MARK)]
own_hooks, is_sampling = dict(optimiser_hooks), threading.Event()
assert timed
assert own_hooks


def sleep_until_watched(seconds):
    """Skip the samples that fall due while the hook is off."""
    time.sleep(seconds)
    while not is_sampling.is_set():
        time.sleep(seconds)


sampler.time = SimpleNamespace(perf_counter=time.perf_counter, sleep=sleep_until_watched)


def seconds_of_an_update(is_watched):
    for kind, name, method in timed:
        setattr(kind, name, method if is_watched else method.__wrapped__)
    optimiser_hooks.clear()
    optimiser_hooks.update(own_hooks if is_watched else {})
    (is_sampling.set if is_watched else is_sampling.clear)()
    start = time.perf_counter()
    model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)
    model.train()
    return time.perf_counter() - start


callback, seconds = model._init_callback(None), {False: [], True: []}
for _ in range(PAIRS):
    for is_watched in random.sample([False, True], 2):
        seconds[is_watched].append(seconds_of_an_update(is_watched))
print(json.dumps(seconds))
