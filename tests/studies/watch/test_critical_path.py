"""Concurrent rollouts on invented clocks, where the time after a change is known too."""

import heapq
import random
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envmeter.studies.watch.results import Span
from envmeter.studies.watch.rollouts.summary import summarise

NUMBERS = count(1)


def episode(spans, now, draw, lane, env_scale):
    env = next(NUMBERS)
    spans.append(Span("reset", now, now := now + 1e-4, lane, env))
    for _ in range(draw.randint(2, 8)):
        now += draw.uniform(0.1, 0.5)
        spans.append(Span("step", now, now := now + env_scale * draw.uniform(0.1, 1), lane, env))
    spans.append(Span("grader", now + 1e-4, now := now + 0.3, lane))
    return now


def batches(seed, env_scale=1.0):
    draw, spans, now = random.Random(seed), [], 0.0
    for _ in range(5):
        now = max(episode(spans, now + n * 1e-5, draw, next(NUMBERS), env_scale) for n in range(8))
        spans.append(Span("update", now + 1, now := now + 1, 0))
        now += 1e-3
    return spans


def actors(seed, env_scale=1.0):
    draw, spans = random.Random(seed), []
    for lane in range(1, 9):
        now = 0.0
        for _ in range(20):
            now = episode(spans, now + 1e-4, draw, lane, env_scale)
    return spans


def pool(seed, env_scale=1.0):
    """Each episode has a task of its own, and eight run at once."""
    draw, spans, free = random.Random(seed), [], [0.0] * 8
    for _ in range(200):
        heapq.heapreplace(free, episode(spans, free[0] + 1e-3, draw, next(NUMBERS), env_scale))
    return spans


def lockstep(seed, env_scale=1.0):
    """One call of the model serves all environments, which then step at once."""
    draw, spans, now = random.Random(seed), [], 0.0
    for turn in range(40):
        ends = [now + 1e-3 + env_scale * draw.expovariate(2) for _ in range(8)]
        kind = "step" if turn % 10 else "reset"
        spans += [Span(kind, now, end, next(NUMBERS), env) for env, end in enumerate(ends, 1)]
        now = max(ends) + 0.4
    return spans


def length(spans):
    return max(span.end for span in spans) - min(span.start for span in spans)


@settings(max_examples=25)
@given(st.sampled_from([batches, actors, pool, lockstep]), st.integers(0, 1000))
def test_the_path_holds_all_the_time_and_a_replay_foretells_a_faster_environment(loop, seed):
    rollouts = summarise(spans := loop(seed))
    assert rollouts.total_s == pytest.approx(length(spans))
    assert rollouts.queued_share < 0.1
    assert rollouts.at_once == 8
    predicted_s = rollouts.replayed_s["environment twice as fast"]
    assert predicted_s == pytest.approx(length(loop(seed, 0.5)), rel=0.08)


def test_updates_between_batches_are_learning_and_the_slowest_episode_holds_a_batch_up():
    rollouts = summarise(batches(0))
    assert rollouts.seconds["learning"] == pytest.approx(5)
    assert rollouts.seconds["grader"] == pytest.approx(1.5, rel=0.01)
    assert rollouts.overlapping_updates == 0
    assert 0.2 < rollouts.straggler_s / rollouts.total_s < 0.45
    assert summarise(pool(0)).straggler_s < 0.05 * length(pool(0))


def test_the_wait_for_the_slowest_step_of_a_turn_is_not_the_model():
    assert summarise(lockstep(0)).seconds["acting"] == pytest.approx(36 * 0.4)


def test_steps_that_wait_for_one_thread_are_noticed():
    spans = [Span("step", n * 0.1001, n * 0.1001 + 0.1, 1, n % 8 + 1) for n in range(80)]
    assert summarise(spans).queued_share > 0.8


def test_graders_after_calls_that_were_not_seen_are_not_chained_into_a_path():
    draw = random.Random(0)
    starts = [draw.uniform(0, 10) for _ in range(100)]
    rollouts = summarise([Span("grader", at, at + 0.5, lane) for lane, at in enumerate(starts)])
    assert rollouts.seconds["other"] > rollouts.seconds["grader"]
