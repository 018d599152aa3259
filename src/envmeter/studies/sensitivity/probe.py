"""The worker side of `sensitivity`: holds one environment, and runs trials on it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeVar

from envmeter.adapters.base import lasting_state
from envmeter.engine.tasks import offered
from envmeter.errors import UsageError, suggest
from envmeter.model import Json, Work
from envmeter.play.batches import plays_batches
from envmeter.play.values import digest
from envmeter.studies.sensitivity import action_choices, rewards, screening
from envmeter.studies.sensitivity.experiment import Experiment, same
from envmeter.studies.sensitivity.rollouts import Rollouts
from envmeter.studies.sensitivity.row_trials import RowTrials
from envmeter.studies.sensitivity.state_restore import RestoreMethod
from envmeter.studies.sensitivity.trials import Attempt, Design, Walk
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.packages import imported_versions

T = TypeVar("T")

ROWS = 32
"""The size of a vector that can be given one."""
PROOF_STATES = 3
PROOF_ACTIONS = 3
PROOF_HORIZON = 15
PROOF_S = 0.3
"""The time budget of a proof: a slow environment gets fewer states. Trials recheck the method."""
SEARCH_STEPS, SEARCH_EPISODES = 2000, 20


@dataclass(frozen=True)
class TargetInfo:
    adapter: str
    exclusive: bool
    tasks: list[Json]
    task_arg: str | None
    work: Work
    packages: dict[str, str]
    all_by_default: bool = False
    """Whether its tasks are its own list, and not seeds, unless the user names some."""
    is_vector: bool = False
    notes: list[str] = field(default_factory=list)


class SensitivityProbe(EnvProbe):
    holds_wrappers_still = True

    def build(
        self, index: int, reward: str | None, wants_all: bool, named: list[Json], names_seeds: bool
    ) -> TargetInfo:
        """`named` are the tasks that the user asked for."""
        self.load()
        self.source.expect_tasks(named)
        self.add_instance(Instance(index))
        source, (name, adapter) = self.source, self.identified()
        # A seed gives each row another start. Only for a simulator is it a task of the whole batch.
        self._uses_rows = plays_batches(adapter) and (adapter.is_simulator or not names_seeds)
        self._index, self._reward = index, None if self.case.target.dataset else reward
        notes = self._open(ROWS if self._uses_rows else 1)
        adapter = self.adapters[0]
        packages = imported_versions() if index == 0 else {}
        tasks, task_arg = offered.tasks_of(adapter, source.reset_args.get("split"))
        usual = adapter.usual_tasks() if wants_all else []
        work, exclusive = (
            source.identify(adapter.describe()),
            source.exclusive or adapter.is_simulator,
        )
        info = TargetInfo(name, exclusive, usual or tasks, task_arg, work, packages)
        return replace(
            info, all_by_default=bool(usual), notes=notes, is_vector=plays_batches(adapter)
        )

    def configure(self, design: Design, task: Json, needs_actions: bool) -> list[str]:
        """Set the design, and return the actions' names."""
        self.channel.enter("first_reset")
        self._configuration = design, task, needs_actions
        self._experiment = Experiment(self._loop, self._signal, design)
        self._rollouts = None
        self._rows: RowTrials | None = None
        if not (self.actor.is_seeded or needs_actions):
            self._rollouts = Rollouts(self._loop, design)
            self.channel.enter("step")
            return []
        self._experiment.reset(design.seed, task, design.seed)
        try:
            self._experiment.choices = action_choices.choices(self._loop)
        except UsageError:
            if needs_actions:
                raise
        is_plain = self.actor.is_seeded and not (design.broken or design.avoided)
        if self._uses_rows and is_plain and self._loop.mask() is None:
            self._rows = RowTrials(self.episode_loop(self.adapters[0]), self._experiment)
        self.channel.enter("step")
        return [choice.name for choice in self._experiment.choices]

    def screen(self, action: int, task: Json, number: int | None) -> None:
        """Take the action if it is legal: in the current state, or after warm-up `number`."""
        loop, experiment = self._loop, self._experiment
        if number is not None:
            design = replace(experiment.design, max_warmup_steps=4 * number, broken=(action,))
            if self._experiment.with_design(design).warm_up(number, task) is None:
                experiment.reset(number, task, number)
        if action in action_choices.legal(loop, experiment.choices):
            (tried,) = loop.steps([experiment.choices[action].make(loop.sample())])
            if tried.outcome.ended:
                experiment.reset(action, task, action)

    def has_one_turn(self, task: Json) -> bool:
        return screening.has_one_turn(self._experiment, task)

    def failing_actions(self, task: Json) -> dict[str, str]:
        return screening.failing_actions(self._experiment, task)

    def succeeds_alone(self, number: int, task: Json, action: int) -> bool:
        return self._experiment.succeeds_alone(number, task, action)

    def find_signal(self, task: Json) -> None:
        """Refuse a `--reward` that never appears in random play, or is not a number."""
        signal, seen = self._signal, set[str]()
        if signal.key is None:
            return
        outcomes = self._experiment.random_outcomes(task)
        if rollouts := self._rollouts:
            played = (rollouts.play(n, task, 1, SEARCH_STEPS) for n in range(SEARCH_EPISODES))
            outcomes = (timestep.outcome for steps in played for timestep in steps)
        for outcome in islice(outcomes, SEARCH_STEPS):
            if (value := signal.find(outcome)) is not None:
                try:
                    signal(outcome)
                except (TypeError, ValueError):
                    message = f"info[{signal.key!r}] is {value!r:.40}, not a number."
                    raise UsageError(message) from None
                return
            seen.update(map(str, outcome.info if isinstance(outcome.info, dict) else ()))
        known = [*signal.known, *sorted(seen)]
        problem = f"--reward {signal.key} is neither a reward space nor an entry of info."
        hint = suggest(signal.key, known)
        raise UsageError(f"{problem}{hint} There are: {', '.join(known[:30])}.")

    def prove(self, method: RestoreMethod, task: Json) -> float | None:
        """Check a restore method against a replay from the seed. Return its seconds, or None.

        The replay itself is checked against the first visit to each state.
        """
        if (repeats := self._on_rows(lambda rows: rows.repeats(task))) is not None:
            return 0.0 if repeats else None
        design = self._experiment.design
        proof = self._experiment.with_design(replace(design, horizon=PROOF_HORIZON))
        # What a replay costs depends on its length, so states of the usual depth come first.
        middle = design.max_warmup_steps / 2
        numbers = sorted(range(-150, 0), key=lambda n: abs(proof.warm_up_steps(n) - middle))
        states = ((number, state) for number in numbers if (state := proof.warm_up(number, task)))
        seconds, deadline = [], time.perf_counter() + PROOF_S
        for number, state in islice(states, PROOF_STATES):
            legal = proof.actions_to_try(number)[1]
            every = method == "replay" and len(legal) <= 8
            actions = legal if every else legal[:: len(legal) // PROOF_ACTIONS + 1]
            for action in actions[:2]:
                start = time.perf_counter()
                self._experiment.try_via(method, state, action)
                seconds.append(time.perf_counter() - start)
            results = {action: proof.try_via(method, state, action) for action in actions}
            if not all(
                same(x, proof.try_after_warm_up(number, task, a)) for a, x in results.items()
            ):
                return None
            if time.perf_counter() > deadline:
                break
        return min(seconds, default=0.0 if method == "replay" else None)

    def attempts(self, numbers: list[int], task: Json) -> list[Attempt]:
        attempts = self._on_rows(lambda rows: [rows.attempt(number, task) for number in numbers])
        return attempts or [self._experiment.attempt(number, task) for number in numbers]

    def actions_to_try(self, number: int, task: Json) -> list[int] | None:
        """Return the count of legal actions, then those to try; None if the episode ends first."""
        if self._experiment.warm_up(number, task) is None:
            return None
        legal, actions = self._experiment.actions_to_try(number)
        return [legal, *actions]

    def extend(self, attempt: Attempt, number: int, task: Json, action: int) -> Attempt:
        """Add one action's result to an attempt. Used to find the action that kills a worker."""
        if (result := self._experiment.try_after_warm_up(number, task, action)) is not None:
            attempt.add(action, result)
        return attempt

    def walk(self, number: int, task: Json, fewest: int, most: int) -> Walk:
        walk = self._on_rows(lambda rows: rows.walk(number, task, (fewest, most)))
        return walk or self._experiment.walk(number, task, (fewest, most))

    def rollout(self, number: int, task: Json, group: int, most_steps: int) -> Walk:
        assert self._rollouts is not None
        steps = self._rollouts.play(number, task, group, most_steps)
        start = self._rollouts.start
        rewards = [self._signal(timestep.outcome) for timestep in steps]
        walk = Walk.of(rewards, sum(timestep.seconds for timestep in steps), steps[-1].outcome)
        return replace(walk, actions=digest([timestep.action for timestep in steps]), start=start)

    def _open(self, rows: int) -> list[str]:
        """Prepare to play, on a vector of so many rows if it can be resized. Return its notes."""
        adapter = self.adapters[0]
        if plays_batches(adapter) and self.source.resizable and adapter.size != rows:
            self.adapters.pop().close()
            adapter = self.add_instance(Instance(self._index, envs=rows))
        adapter.imposed_limit = None  # Each trial has a length of its own.
        self._loop = self.one_row_loop(adapter)
        self._signal = rewards.Signal(adapter.env, self._reward)
        notes = adapter.method_notes() + lasting_state.note(self.held_still)
        if not self.case.play.episode:
            self._loop.open()
        return notes

    def _on_rows(self, work: Callable[[RowTrials], T]) -> T | None:
        """Return None if trials run one at a time. They do after an error, which has no row."""
        if self._rows is None:
            return None
        try:
            return work(self._rows)
        except Exception:  # Whatever the environment raises. A single trial will meet it again.
            self._uses_rows = False
            self._open(1)
            self.configure(*self._configuration)
            return None
