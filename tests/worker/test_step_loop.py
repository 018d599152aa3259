"""The measuring rules, on a clock that moves only when the environment says so."""

import math
import random
from dataclasses import dataclass

import pytest

from envmeter.adapters.base.actions import TimedChooser
from envmeter.adapters.base.protocol import Adapter, Counts
from envmeter.engine.discovery import pacing
from envmeter.engine.timing import interleaving
from envmeter.errors import Unsupported
from envmeter.worker import latency
from envmeter.worker.step_loop import Quota, StepLoop, Window, merge


class Scripted(Adapter):
    def __init__(self, cost=lambda step: 1e-3, length=10, reset_s=0.0):
        super().__init__(None)
        self.now, self.steps, self.cost, self.length, self.reset_s = 0.0, 0, cost, length, reset_s
        self.choose = lambda observation, info: None

    def reset(self, seed=None):
        self.now += self.reset_s

    def advance(self, calls):
        episodes = 0
        for _ in range(calls):
            self.choose(None, None)
            self.now += self.cost(self.steps)
            self.steps += 1
            if self.steps % self.length == 0:
                episodes += 1
                self.reset()
        return Counts(calls, episodes, [self.length] * episodes)


def loop_of(heartbeat=lambda: None, **options):
    adapter = Scripted(**options)
    return StepLoop(adapter, heartbeat, clock=lambda: adapter.now)


def test_a_rate_includes_the_resets_that_episodes_need():
    loop = loop_of(reset_s=0.01)
    window = loop.run(10)
    assert window.steps / window.seconds == pytest.approx(500, rel=0.01)
    assert window.episodes == window.steps // 10


@pytest.mark.parametrize(
    "cost", [lambda step: 1 if step < 2 else 1e-3, lambda step: max(1e-3, 4e-3 * 0.97**step)]
)
def test_warm_up_lasts_until_the_rate_has_settled(cost):
    loop = loop_of(cost=cost)
    warm = loop.warm_up()
    window = loop.run(loop.clock() + 1)
    assert window.steps / window.seconds == pytest.approx(1000, rel=0.02)
    assert warm.first_call_s == cost(0)


def test_a_steady_environment_warms_up_at_once():
    assert loop_of().warm_up().seconds < 0.05


def test_lanes_that_share_a_window_stop_within_a_step_of_its_end():
    loop = loop_of(cost=lambda step: 1e-3 * (1 + step % 3))
    assert 0.5 <= loop.run(0.5, shared=True).end <= 0.503


def test_long_work_keeps_giving_signs_of_life():
    beats = []
    loop = loop_of(heartbeat=lambda: beats.append(loop.clock()))
    loop.run(10)
    assert max(b - a for a, b in zip([0, *beats], [*beats, 10], strict=True)) < 0.3


@pytest.mark.parametrize(("in_episodes", "steps"), [(False, 37), (True, 370)])
def test_fixed_work_is_exact(in_episodes, steps):
    assert loop_of().run(math.inf, quota=Quota(37, in_episodes, 60)).steps == steps


def test_episodes_that_never_end_do_not_run_for_ever():
    with pytest.raises(Unsupported, match="--steps"):
        loop_of(length=10**9).run(math.inf, quota=Quota(1, True, 2))


def test_a_rate_over_workers_is_total_work_over_the_shared_window():
    both = merge([Window(0, 1, 100, 100), Window(0.5, 4, 100, 100), Window(9, 9)])
    assert both.steps / both.seconds == 50


@pytest.mark.parametrize("length", [1, 10])
def test_a_steps_latency_holds_neither_the_reset_nor_the_policy(length):
    loop = loop_of(length=length, reset_s=0.02)

    def policy(observation, info):
        loop.adapter.now += 0.005

    loop.adapter.choose = TimedChooser(policy, loop.clock)
    found = latency.sample(loop, 1.0)
    assert latency.quantile(found.steps, 0.99) == pytest.approx(1e-3)
    assert latency.quantile(found.resets, 0.5) == pytest.approx(0.02)


@dataclass
class Taker:
    name: str
    turns: int
    log: list
    taken: int = 0
    progress = property(lambda self: self.taken / self.turns)
    stride = property(lambda self: 1 / self.turns)

    def run_slice(self):
        self.taken += 1
        self.log.append(self.name)


def order(seed, **counts):
    log = []
    interleaving.interleave(
        [Taker(name, n, log) for name, n in counts.items()], random.Random(seed)
    )
    return "".join(log)


def test_each_time_round_every_case_has_one_turn_in_a_new_order():
    log = order(0, a=32, b=32, c=32)
    cycles = [log[at : at + 3] for at in range(0, 96, 3)]
    assert all(sorted(each) == ["a", "b", "c"] for each in cycles)
    assert len(set(cycles)) == 6


def test_an_unbroken_case_runs_at_a_random_point_of_the_round():
    places = [order(seed, a=20, b=1).index("b") for seed in range(50)]
    assert min(places) < 5 < 15 < max(places)


def test_a_slice_is_twenty_units_long_or_the_case_runs_unbroken():
    assert interleaving.slice_seconds(1e-5, 0.02, 1) == 0.02
    assert interleaving.slice_seconds(0.01, 0.02, 1) == 0.2
    assert interleaving.slice_seconds(0.01, 0.02, 0.3) is None
    assert interleaving.slice_seconds(0.2, 0.02, None) is None


@pytest.mark.parametrize("length", [1, 7, 1000, 54_321])
def test_a_run_to_the_episodes_end_overshoots_by_a_hundredth_at_most(length):
    loop = loop_of(length=length, cost=lambda step: 1e-5)
    first = loop.run(0.0031)
    steps = first.steps + (0 if loop.at_episode_end else loop.run(99, to_episode_end=True).steps)
    assert loop.at_episode_end
    assert steps % length <= 0.01 * steps


@pytest.mark.parametrize("kind", ["catches up", "skips its wait", "steady", "uneven"])
def test_an_own_clock_is_told_from_uneven_steps(kind):
    rng, due = random.Random(1), [0.0]

    def cost(step):
        now = loop.adapter.now
        due[0] = max(due[0] + 0.005, now if kind == "skips its wait" else 0)
        plain = {"steady": 0.005, "uneven": rng.choice([0.001, 0.05])}
        return plain.get(kind, max(due[0] - now, 1e-5))

    def sleep(seconds):
        loop.adapter.now += seconds

    loop = loop_of(cost=cost)
    assert pacing.keeps_own_clock(loop, 0.005, sleep) == (kind in ("catches up", "skips its wait"))
