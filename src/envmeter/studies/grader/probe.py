"""The worker side of `grader`: solves a task, and plays it again with other replies."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from envmeter.adapters.base import Outcome
from envmeter.adapters.base.replies import error_in, understood
from envmeter.adapters.base.text_actions import text_fields, text_of, with_text
from envmeter.engine.tasks import offered
from envmeter.errors import InvalidAction, Unsupported, UsageError
from envmeter.model import Json, Work
from envmeter.model.trajectories import Trajectory
from envmeter.play import recording
from envmeter.play.batches import plays_batches
from envmeter.play.episode_actors import LogActor, ScriptActor
from envmeter.play.episodes import Episode, copy_of
from envmeter.play.values import digest, leaves
from envmeter.studies.grader.results import Graded, Task
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.packages import imported_versions

MOST_TURNS = 100
LONGEST_PROMPT = 100_000
SOLVING = "the solver"
REFUSED = Graded(0.0, 0.0, "", ended=False, refused=True)


@dataclass(frozen=True)
class Offer:
    tasks: list[Json]
    task_arg: str | None
    work: Work
    packages: dict[str, str]
    unseen: str | None


class GraderProbe(EnvProbe):
    needs_no_actions = True

    def build(self, seed: int) -> Offer:
        self.load()
        self.add_instance(Instance(0, seed))
        adapter = self.identified()[1]
        if plays_batches(adapter):
            raise UsageError("The target is a vector. Name the single environment that it holds.")
        self._loop, self._seed = self.episode_loop(adapter), seed
        self._loop.open()
        adapter.actions_are_made_up = False  # A grader has to take any text.
        self._solved: dict[str, Episode] = {}
        self._logged = self.actor.logged if isinstance(self.actor, LogActor) else []
        self._best = _best_by_task(self._logged)
        env, work = adapter.env, self.source.identify(adapter.describe())
        tasks = list(self._best) or offered.listed_tasks(env)
        return Offer(tasks, offered.task_argument(env), work, imported_versions(), adapter.unseen)

    def look(self, task: Json, task_arg: str | None) -> Task:
        """Read a task's prompt, and have it solved if that can be done."""
        episode = self._solve(task, task_arg)
        seen = [self._reset(episode).observation for _ in range(3)]
        if (example := text_of(self._example(episode))) is None:
            raise UsageError(
                f"Its actions are not text: one is {self._example(episode)!r:.60}. "
                "`envmeter sensitivity actions` shows the rewards of other actions."
            )
        texts = (leaf for _, leaf in leaves(seen[-1]) if isinstance(leaf, str))
        prompt, best = max(texts, key=len, default=""), self._best.get(str(task))
        repeats = len(set(map(digest, seen))) == 1
        right = example if episode.actions and repeats else None
        logged_reward = None if best is None else self._logged[best].reward
        fields = text_fields(self._example(episode))
        field = fields[0] if fields[1:] and not self._loop.takes_transcript else None
        return Task(prompt[:LONGEST_PROMPT], example, right, logged_reward, repeats, field)

    def right(self, task: Json, task_arg: str | None, afresh: bool) -> Graded:
        """Replay the solver's actions, or ask the policy `afresh`."""
        episode = self._solve(task, task_arg)
        if afresh:
            return self._play(episode, self._asked())
        return self._play(episode, episode.actions or [])

    def reply(self, task: Json, task_arg: str | None, text: str, informed: bool) -> Graded:
        """Send the text at every turn, or if it is `informed`, as the last of the right actions."""
        episode = self._solve(task, task_arg)
        alone = self._loop.takes_transcript and not informed  # The rest may hold the answer.
        try:
            action = text if alone else with_text(self._example(episode), text)
        except ValueError:
            return REFUSED
        before = (episode.actions or [])[:-1] if informed else []
        try:
            return self._play(episode, before + [action] * (1 if informed else MOST_TURNS))
        except Exception as error:
            space = self._loop.action_space()
            outside = space is not None and not space.contains(action)
            if outside or isinstance(error, InvalidAction):
                return REFUSED
            raise

    def _play(self, episode: Episode, actions: Iterable[Any]) -> Graded:
        outcome, rewards, seen = self._reset(episode), list[float](), []
        error, observation = None, digest(outcome.observation)
        for timestep in self._loop.steps(actions):
            seen.append(digest([observation, timestep.action]))
            outcome = understood(timestep.outcome)
            error, observation = error or error_in(outcome), digest(outcome.observation)
            rewards.append(sum(_numbers(outcome.reward)))
        if not math.isfinite(total := sum(rewards)):
            raise ValueError(f"the reward is {total}")
        return Graded(total, rewards[-1], digest(seen), outcome.ended, error=error)

    def _reset(self, episode: Episode) -> Outcome:
        self.channel.enter("first_reset")
        outcome = self._loop.reset(episode).outcome
        self.channel.enter("step")
        return outcome

    def _solve(self, task: Json, task_arg: str | None) -> Episode:
        """Return the task's start, with the solver's actions if there is one."""
        if repr(task) not in self._solved:
            self._solved[repr(task)] = self._solve_anew(task, task_arg)
        return self._solved[repr(task)]

    def _solve_anew(self, task: Json, task_arg: str | None) -> Episode:
        best = self._best.get(str(task))
        if best is not None or isinstance(self.actor, ScriptActor):
            self.channel.enter("step")
            start = Episode(task, number=task) if best is None else Episode(None, number=best)
            return next(recording.record(self._loop, [start]))
        seed, arguments = offered.start_of(task, task_arg, self._seed)
        self._reset(episode := Episode(seed, task=arguments))
        if self.case.play.policy:
            return episode._replace(actions=[t.action for t in self._loop.steps(self._asked())])
        right = self._loop.right_action()
        return episode._replace(actions=[] if right is None else [right])

    def _asked(self) -> Iterator[Any]:
        """Yield the policy's actions. A failure in it is put down to the solver, not the grader."""
        for _ in range(MOST_TURNS):
            self.channel.enter(SOLVING)
            action = copy_of(self._loop.choose())
            self.channel.enter("step")
            yield self._loop.adapter.typed(action)

    def _example(self, episode: Episode) -> Any:
        """Return an action whose text can be replaced. If none is known, plain text is tried."""
        if episode.actions:
            return episode.actions[-1]
        self._reset(episode)
        self._loop.seed_actions(self._seed)
        try:
            example = self._loop.sample()
        except Unsupported:
            return ""
        if self.case.play.actions:
            return example
        with suppress(Unsupported, ValueError):  # This leaves the other fields at their defaults.
            if not isinstance(typed := self._loop.action_from("text"), str):
                return typed
        return example


def _best_by_task(logged: Sequence[Trajectory]) -> dict[str, int]:
    """Return the position of each task's episode with the highest logged return, or its first."""
    best: dict[str, int] = {}
    for position, episode in enumerate(logged):
        rival = logged[best.setdefault(episode.task, position)].reward
        if episode.reward is not None and (rival is None or episode.reward > rival):
            best[episode.task] = position
    return best


def _numbers(reward: Any) -> list[float]:
    parts = (leaf for _, leaf in leaves(reward) if leaf is not None)
    return [float(part.sum() if hasattr(part, "sum") else part) for part in parts]
