"""Holds one environment for many experiments."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from envmeter.adapters.registry import adapt, detect, unknown_api
from envmeter.engine.replay import players
from envmeter.errors import UsageError, suggest
from envmeter.model import Json, Work
from envmeter.studies.sensitivity import action_choices, rewards
from envmeter.studies.sensitivity.experiment import Attempt, Design, Experiment, Walk, same
from envmeter.studies.sensitivity.state_restore import RestoreMethod
from envmeter.targets.source import Instance
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.packages import imported_versions

PROOF_STATES = 3
PROOF_ACTIONS = 3
PROOF_HORIZON = 15
PROOF_S = 0.3
"""A slow environment is proven on fewer states. Each trial audits the method once more."""
SEARCH_STEPS = 2000


@dataclass(frozen=True)
class TargetInfo:
    adapter: str
    exclusive: bool
    tasks: list[Json]
    task_arg: str | None
    work: Work
    packages: dict[str, str]


class SensitivityProbe(EnvProbe):
    def build(self, index: int, reward: str | None) -> TargetInfo:
        self.load()
        source, adapter = self.source, self.add_instance(Instance(index))
        name = self.case.target.adapter or source.adapter
        if name is None:
            name = adapter.confirm() or detect(adapter.env)
            adapter = adapt(adapter.env, name)
        if name == "opaque" and not self.case.play.actions:
            raise unknown_api(adapter.env)
        if adapter.vector and not adapter.batches_itself:
            raise UsageError("The target is a vector. Name the single environment that it holds.")
        self._player = players.open_player(adapter, self.case)
        self._signal = rewards.Signal(adapter.env, reward)
        env, packages = adapter.env, imported_versions() if index == 0 else {}
        tasks, task_arg = rewards.listed_tasks(env), rewards.task_argument(env)
        return TargetInfo(
            name, source.exclusive, tasks, task_arg, source.identify(adapter.describe()), packages
        )

    def configure(self, design: Design, task: Json, needs_actions: bool) -> list[str]:
        """Set the design, and return the actions' names."""
        self.channel.enter("first_reset")
        self._experiment = Experiment(self._player, self._signal, design, self.channel.heartbeat)
        self._experiment.reset(self._player, design.seed, task)
        self._player.seed_actions(design.seed)
        with suppress(*() if needs_actions else (UsageError,)):
            self._experiment.choices = action_choices.choices(self._player)
        self.channel.enter("step")
        return [choice.name for choice in self._experiment.choices]

    def screen(self, action: int, task: Json, number: int | None) -> None:
        """Take the action if it is legal: wherever the last one led, or after a short warm-up."""
        player, experiment = self._player, self._experiment
        if number is not None:
            design = replace(experiment.design, max_warmup_steps=4 * number, broken=(action,))
            without = Experiment(player, self._signal, design, self.channel.heartbeat)
            without.choices = experiment.choices
            if without.warm_up(number, task) is None:
                experiment.reset(player, number, task)
        allowed = action in action_choices.legal(player, experiment.choices)
        if allowed and player.step(experiment.choices[action].make(player.sample())).ended:
            experiment.reset(player, action, task)

    def find_signal(self, task: Json) -> None:
        """Refuse a `--reward` that random play never comes across."""
        signal, seen = self._signal, set[str]()
        if signal.key is None:
            return
        for outcome in islice(self._experiment.random_steps(task), SEARCH_STEPS):
            if (value := signal.find(outcome)) is not None:
                try:
                    signal(outcome)
                except (TypeError, ValueError):
                    raise UsageError(
                        f"info[{signal.key!r}] is {value!r:.40}, not a number."
                    ) from None
                return
            seen.update(map(str, outcome.info if isinstance(outcome.info, dict) else ()))
        known = [*signal.known, *sorted(seen)]
        raise UsageError(
            f"--reward {signal.key} is neither a reward space nor an entry of info."
            f"{suggest(signal.key, known)} There are: {', '.join(known[:30])}."
        )

    def prove(self, method: RestoreMethod, task: Json) -> float | None:
        """The seconds that this method takes, or None if it does not match a replay from the seed.

        The replay itself has to match the first play of each state.
        """
        design = self._experiment.design
        trial = Experiment(
            self._player,
            self._signal,
            replace(design, horizon=PROOF_HORIZON),
            self.channel.heartbeat,
        )
        trial.choices = self._experiment.choices
        # What a replay costs depends on its length, so states of the usual depth come first.
        middle = design.max_warmup_steps / 2
        numbers = sorted(range(-150, 0), key=lambda n: abs(trial.warm_up_steps(n) - middle))
        states = ((number, state) for number in numbers if (state := trial.warm_up(number, task)))
        seconds, deadline = [], time.perf_counter() + PROOF_S
        for number, state in islice(states, PROOF_STATES):
            legal = trial.wanted(number)[1]
            every = method == "replay" and len(legal) <= 8
            actions = legal if every else legal[:: len(legal) // PROOF_ACTIONS + 1]
            for action in actions[:2]:
                start = time.perf_counter()
                self._experiment.by(method, state, action)
                seconds.append(time.perf_counter() - start)
            found = {action: trial.by(method, state, action) for action in actions}
            if not all(same(x, trial.alone(number, task, a)) for a, x in found.items()):
                return None
            if time.perf_counter() > deadline:
                break
        return min(seconds, default=0.0 if method == "replay" else None)

    def attempts(self, numbers: list[int], task: Json) -> list[Attempt]:
        return [self._experiment.attempt(number, task) for number in numbers]

    def wanted(self, number: int, task: Json) -> list[int] | None:
        """The count of legal actions, then those to try; None if the warm-up ends the episode."""
        if self._experiment.warm_up(number, task) is None:
            return None
        legal, actions = self._experiment.wanted(number)
        return [legal, *actions]

    def extend(self, attempt: Attempt, number: int, task: Json, action: int) -> Attempt:
        """Add one action to an attempt, which is how the one that kills a worker is found."""
        if (result := self._experiment.alone(number, task, action)) is not None:
            attempt.add(action, result)
        return attempt

    def walk(self, number: int, task: Json, fewest: int, most: int) -> Walk:
        return self._experiment.walk(number, task, (fewest, most))
