"""The hook's bookkeeping and the split into phases, on invented clocks."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from envmeter.model import decode
from envmeter.studies.watch import analysis, gains, lines, trend
from envmeter.studies.watch.hook import output, timeline
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import HotLine, Run, StandInTime, Totals
from envmeter.studies.watch.setup import Setup
from envmeter.studies.watch.trials import changes


class Training:
    """A run that starts at 100 s. Its methods take milliseconds."""

    def __init__(self, monkeypatch):
        self.now, self.written, self.timeline = 100.0, [], timeline.Timeline()
        clock = SimpleNamespace(
            perf_counter=lambda: self.now, process_time=float, thread_time=float
        )
        monkeypatch.setattr(timeline, "time", clock)
        monkeypatch.setattr(timeline.facts, "reference_s", lambda: 1.0)
        monkeypatch.setattr(timeline.SAMPLER, "follow", lambda timeline: None)
        monkeypatch.setattr(output, "append", lambda name, line: self.written.append(line))
        monkeypatch.setattr(output, "overwrite", lambda name, line: None)

    def spend(self, ms):
        self.now += ms / 1000

    def step(self, ms, acting_ms=1):
        self.spend(acting_ms + ms)
        self.timeline.step(self.now - ms / 1000, self.now, [self], sys._getframe(1), True)

    def reset(self, ms):
        self.spend(ms)
        self.timeline.reset(self.now - ms / 1000, self.now, 0, self)

    def learn(self, ms):
        self.spend(ms)
        self.timeline.update(self.now)

    def run(self):
        self.timeline.write(is_last=True)
        totals = [decode(Totals, json.loads(each)) for each in self.written]
        return Run(100.0, self.now, "exited", 0, True, totals)

    def milliseconds(self):
        return {
            name: 1000 * each for name, each in Split.of(self.run()).phases.items() if each > 0.002
        }


@pytest.fixture
def training(monkeypatch):
    return Training(monkeypatch)


def about(**milliseconds):
    return pytest.approx(milliseconds, rel=0.02, abs=12)


def test_an_on_policy_loop_with_checkpoints(training):
    training.spend(500)
    for _ in range(10):
        training.reset(20)
        for _ in range(100):
            training.step(2)
        for _ in range(4):
            training.learn(75)
        training.spend(50)
    assert training.milliseconds() == about(
        startup=500, env_step=2000, env_reset=200, acting=1000, learning=3000, other=500
    )


def test_an_off_policy_loop_whose_long_warm_up_needs_no_model(training):
    for _ in range(5000):
        training.step(0.2, acting_ms=0.01)
    for _ in range(1000):
        training.step(0.2, acting_ms=1)
        training.learn(3)
    assert training.milliseconds() == about(env_step=1200, acting=1050, learning=3000)


def test_evaluation_is_kept_apart_though_it_comes_between_a_step_and_its_update(training):
    for number in range(1000):
        training.step(1)
        for _ in range(300 if number % 200 == 100 else 0):
            training.step(1)
        training.learn(1)
    assert training.milliseconds() == about(
        env_step=1000, acting=1000, learning=1000, evaluation=3000
    )
    run = training.run()
    predicted = gains.predict(run, split := Split.of(run), None, [], cores=2)
    assert [each.speedup for each in predicted] == pytest.approx(
        [6 / 4.75, 6 / 3.5, 6 / 4.5], rel=0.01
    )
    assert analysis.limit(run, split, predicted).message.startswith("Evaluation takes 50%")


@pytest.mark.parametrize(
    ("step_ms", "acting_ms", "learning_ms", "code"),
    [(3, 2, 200, "env-bound"), (2, 3, 200, "policy-bound"), (2, 2, 300, "learner-bound")],
)
def test_the_largest_share_is_the_limit(training, step_ms, acting_ms, learning_ms, code):
    for _ in range(10):
        for _ in range(100):
            training.step(step_ms, acting_ms)
        training.learn(learning_ms)
    split = Split.of(run := training.run())
    assert analysis.limit(run, split, gains.predict(run, split, None, [], cores=2)).code == code


def test_without_an_optimiser_learning_is_the_gaps_that_recur_and_not_a_single_pause(training):
    for number in range(10):
        for step in range(50):
            training.step(2, acting_ms=5000 if (number, step) == (4, 9) else 1)
        training.spend(100)
    assert training.milliseconds() == about(env_step=1000, acting=500, learning=1000, other=5000)


@pytest.mark.parametrize("growth", [0, 0.002])
def test_a_run_that_slows_down_is_reported_and_the_rhythm_of_updates_is_not(training, growth):
    for number in range(1024):
        training.step(2 + 4 * growth * number)
        for _ in range(10 if number % 256 == 255 else 0):
            training.learn(100)
    found = trend.slowdown(run := training.run(), Split.of(run))
    assert ["in the environment" in each.message for each in found] == ([True] if growth else [])


def test_an_hour_writes_about_a_thousand_totals(training):
    for _ in range(36_000):
        training.step(99)
    assert len(training.written) < 1200
    assert len(training.written[-1]) < 1000


@pytest.mark.parametrize(("shared_ms", "advice"), [(2, ["SharedVecEnv with 4"]), (7.5, [])])
def test_gains_follow_amdahls_law_and_only_one_that_pays_is_recommended(
    training, shared_ms, advice
):
    for _ in range(1000):
        training.step(8, acting_ms=1)
        training.learn(1)
    split = Split.of(run := training.run())
    split = replace(split, spent=replace(split.spent, steps=4000))
    setup = Setup("stable_baselines3", "sync", 4, 0.002, 0.0, 16, 0.001)
    timed = [StandInTime("sync", 4, 1, 0.004), StandInTime("shared", 4, 4, shared_ms / 2000)]
    predicted = gains.predict(run, split, setup, timed, cores=4)
    expected = [10 / 6, 10 / 2, 10 / (2 + shared_ms)]
    assert [each.speedup for each in predicted] == pytest.approx(expected, rel=0.01)
    found = gains.recommendations(predicted, setup)
    assert [each.message[13:32] for each in found] == advice


@pytest.mark.parametrize("period", [1, 2, 100])
def test_updates_that_stop_calling_the_optimiser_are_still_learning(training, period):
    for number in range(1, 2001):
        training.step(1)
        if number % period == 0:
            (training.learn if number <= 3 * period else training.spend)(8 * period)
    assert training.milliseconds() == about(env_step=2000, acting=2000, learning=16000)


def test_a_long_rollout_after_an_early_update_is_not_taken_for_learning(training):
    for number in range(2000):
        training.step(1, acting_ms=0.01 if number == 1000 else 1.5)
        if number == 999:
            training.learn(500)
    assert training.milliseconds() == about(env_step=2000, acting=3000, learning=500)


def test_evaluation_that_shares_its_call_site_is_told_by_its_caller(training):
    def collect(steps):
        for _ in range(steps):
            training.step(3)

    def _run_test_episodes():
        collect(200)

    for _ in range(5):
        for _ in range(2):
            collect(50)
            training.learn(50)
        _run_test_episodes()
    expected = about(env_step=1500, acting=500, learning=500, evaluation=4000)
    assert training.milliseconds() == expected


@pytest.mark.parametrize(("learning_ms", "calls"), [(100, [101, 1001]), (9000, [1, 101])])
def test_a_trial_times_whole_rounds_and_skips_a_short_first_one(training, learning_ms, calls):
    for _ in range(20):
        for _ in range(100):
            training.step(1)
        training.learn(learning_ms)
    assert changes.stretch(training.run()).calls == calls


def test_rounds_are_counted_though_evaluation_follows_each_update(training):
    def evaluate():
        for _ in range(100):
            training.step(1)
        training.reset(0)

    def train():
        for _ in range(20):
            for _ in range(50):
                training.step(1)
            training.learn(200)
            evaluate()

    with ThreadPoolExecutor() as apart:  # This function's own name is like that of evaluation.
        apart.submit(train).result()
    assert Split.of(run := training.run()).rounds == 19
    assert changes.stretch(run).calls == [51, 351]


def test_one_late_sample_makes_no_hot_line_however_much_it_weighs(training):
    for _ in range(10):
        training.step(1)
    splitter = Split.of(training.run()).splitter
    once, often = (
        lines.Sample("env_step", 0, 0, ["train.py", number, "step"], False, 16, number)
        for number in (1, 8)
    )
    assert lines.hottest([once, often], splitter, []) == [
        HotLine("env_step", "train.py", 8, "step", 0.5)
    ]


def test_a_vector_far_slower_than_its_stand_in_gets_no_prediction(training):
    for _ in range(100):
        training.step(25)
        training.learn(1)
    split = Split.of(run := training.run())
    setup = Setup("gymnasium", "async", 4, 0.0005, 0.0, 16, 0.001)
    timed = [StandInTime("async", 4, 1, 0.001), StandInTime("async", 8, 1, 0.0012)]
    predicted = gains.predict(run, split, setup, timed, cores=4)
    assert [gain.vector for gain in predicted] == [None, None]
    limit = analysis.limit(run, split, predicted, gains.stepping_share(split, setup, 4))
    assert "Most of that wait is not in the steps" in limit.message


def test_brief_gaps_between_slow_steps_are_not_counted_as_updates(training):
    for number in range(600):
        training.step(15, acting_ms=0.1 if number % 40 else 1.5)
    assert Split.of(training.run()).spent.updates == 0
