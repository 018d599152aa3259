"""Looks at random play before the trials: for one-turn episodes, and for actions that break it."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from envmeter.model import Json
from envmeter.studies.sensitivity.action_choices import holds
from envmeter.studies.sensitivity.experiment import Experiment

WALKS = 30
LONGEST_S = 0.5
LEAST_FAILURES = 3
MOST_AVOIDED = 8
MOST_CHOICES = 500


def has_one_turn(experiment: Experiment, task: Json) -> bool:
    for seed in range(WALKS):
        experiment.reset(seed, task, seed)
        if not all(timestep.outcome.ended for timestep in experiment.random_steps(1)):
            return False
    return True


def failing_actions(experiment: Experiment, task: Json) -> dict[str, str]:
    """Find the choices that random play fails on, by index, each with its error.

    They count only if play stops failing once they are avoided.
    """
    failing: dict[str, str] = {}
    while len(failing) < MOST_AVOIDED and len(experiment.choices) <= MOST_CHOICES:
        avoiding = replace(experiment.design, avoided=tuple(map(int, failing)))
        passed, failed = _play(experiment.with_design(avoiding), task)
        if not failed:
            return failing
        failures, passes = (
            _tally(experiment, actions) for actions in ([a for a, _ in failed], passed)
        )
        suspects = [index for index, count in failures.items() if count >= LEAST_FAILURES]
        if not suspects:
            break
        worst = max(suspects, key=lambda index: failures[index] / (failures[index] + passes[index]))
        errors = (error for action, error in failed if holds(action, experiment.choices[worst]))
        failing[str(worst)] = next(errors)
    return {}


def _play(experiment: Experiment, task: Json) -> tuple[list[Any], list[tuple[Any, str]]]:
    """Walk as far as a trial does. Return the actions that passed, and those that raised."""
    loop, design, deadline = experiment.loop, experiment.design, time.perf_counter() + LONGEST_S
    passed: list[Any] = []
    failed: list[tuple[Any, str]] = []

    def draws() -> Iterator[Any]:
        for _ in range(1 + design.max_warmup_steps // 2 + design.horizon):
            passed.append(experiment.draw(loop))
            yield passed[-1]

    for seed in range(WALKS):
        experiment.reset(seed, task, seed)
        taken = len(passed)
        try:
            for _ in loop.steps(draws()):
                taken += 1
        except Exception as error:
            if taken == len(passed):  # Drawing the action failed, not taking it.
                raise
            failed.append((passed.pop(), f"{type(error).__name__}: {error}"[:300]))
        if time.perf_counter() > deadline:
            break
    return passed, failed


def _tally(experiment: Experiment, actions: list[Any]) -> Counter[int]:
    numbered = list(enumerate(experiment.choices))
    return Counter(
        index for action in actions for index, choice in numbered if holds(action, choice)
    )
