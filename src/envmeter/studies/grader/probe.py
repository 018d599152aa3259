"""The worker side of `grader`: solves a task, and plays it again with other replies."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from envmeter.adapters.base import Outcome
from envmeter.adapters.base.replies import error_in, understood
from envmeter.adapters.base.text_actions import text_fields, text_of, with_text
from envmeter.engine.replay import rehearsal
from envmeter.engine.replay.play import Episode, copy_of
from envmeter.engine.replay.players import plays_batches
from envmeter.engine.replay.values import digest, leaves
from envmeter.engine.tasks import offered
from envmeter.errors import InvalidAction, Unsupported, UsageError
from envmeter.model import Json, Work
from envmeter.studies.grader.results import Graded, Task
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.packages import imported_versions
from envmeter.worker.user_code import LoggedEpisodes, actions_of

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
        self._adapter = adapter = self.identified()[1]
        if plays_batches(adapter):
            raise UsageError("The target is a vector. Name the single environment that it holds.")
        self._player, self._seed = adapter.player(), seed
        self._solved: dict[str, Episode] = {}
        self._logged = self.script.best() if isinstance(self.script, LoggedEpisodes) else {}
        env, work = adapter.env, self.source.identify(adapter.describe())
        tasks = list(self._logged) or offered.listed_tasks(env)
        return Offer(tasks, offered.task_argument(env), work, imported_versions(), adapter.unseen)

    def look(self, task: Json, task_arg: str | None) -> Task:
        """Read a task's prompt, and have it solved if that can be done."""
        episode = self._solve(task, task_arg)
        seen = [self._reset(episode).observation for _ in range(3)]
        if (example := text_of(self._example(episode))) is None:
            raise UsageError(
                f"Its actions are not text: one is {self._example(episode)!r:.60}. "
                "`envmeter sensitivity actions` shows what other actions pay."
            )
        texts = (leaf for _, leaf in leaves(seen[-1]) if isinstance(leaf, str))
        prompt, logged = max(texts, key=len, default=""), self._logged.get(str(task))
        repeats = len(set(map(digest, seen))) == 1
        right = example if episode.actions and repeats else None
        logged_reward = logged.reward if logged else None
        fields = text_fields(self._example(episode))
        field = fields[0] if fields[1:] and not self._player.takes_transcript else None
        return Task(prompt[:LONGEST_PROMPT], example, right, logged_reward, repeats, field)

    def right(self, task: Json, task_arg: str | None, afresh: bool) -> Graded:
        """Replay the solver's actions, or ask the policy `afresh`."""
        episode = self._solve(task, task_arg)
        if afresh:
            return self._play(episode, self._ask, MOST_TURNS)
        return self._replay(episode, episode.actions or [])

    def reply(self, task: Json, task_arg: str | None, text: str, informed: bool) -> Graded:
        """Send the text at every turn, or if it is `informed`, as the last of the right actions."""
        episode = self._solve(task, task_arg)
        alone = self._player.takes_transcript and not informed  # The rest may hold the answer.
        try:
            action = text if alone else with_text(self._example(episode), text)
        except ValueError:
            return REFUSED
        before = (episode.actions or [])[:-1] if informed else []
        try:
            return self._replay(episode, before + [action] * (1 if informed else MOST_TURNS))
        except Exception as error:
            space = self._player.action_space()
            outside = space is not None and not space.contains(action)
            if outside or isinstance(error, InvalidAction):
                return REFUSED
            raise

    def _replay(self, episode: Episode, actions: list[Any]) -> Graded:
        remaining = iter(actions)
        return self._play(episode, lambda observation: next(remaining), len(actions))

    def _play(self, episode: Episode, choose: Callable[[Any], Any], turns: int) -> Graded:
        outcome, rewards, seen = self._reset(episode), list[float](), []
        error = None
        while not outcome.ended and len(rewards) < turns:
            action = choose(outcome.observation)
            seen.append(digest([outcome.observation, action]))
            outcome = understood(self._player.step(copy_of(action)))
            error = error or error_in(outcome)
            rewards.append(sum(_numbers(outcome.reward)))
            self.channel.heartbeat()
        if not math.isfinite(total := sum(rewards)):
            raise ValueError(f"the reward is {total}")
        return Graded(total, rewards[-1], digest(seen), outcome.ended, error=error)

    def _reset(self, episode: Episode) -> Outcome:
        self.channel.enter("first_reset")
        outcome = self._player.reset(episode.seed, episode.task)
        self.channel.enter("step")
        return outcome

    def _solve(self, task: Json, task_arg: str | None) -> Episode:
        """Return the task's start, with the solver's actions if there is one."""
        if repr(task) not in self._solved:
            self._solved[repr(task)] = self._solve_anew(task, task_arg)
        return self._solved[repr(task)]

    def _solve_anew(self, task: Json, task_arg: str | None) -> Episode:
        actions: list[Any] = []

        def noted(observation: Any) -> Any:
            actions.append(self._ask(observation))
            return actions[-1]

        if logged := self._logged.get(str(task)):
            self._reset(episode := Episode(logged.seed, task=logged.reset))
            return episode._replace(actions=list(actions_of(logged, self._player)))
        if self.script:
            self.channel.enter("step")
            return next(rehearsal.with_script(self._adapter, self.script, task, lambda: True, task))
        seed, arguments = offered.start_of(task, task_arg, self._seed)
        episode = Episode(seed, task=arguments)
        if self.policy:
            self._play(episode, noted, MOST_TURNS)
        else:
            self._reset(episode)
            actions += [right] if (right := self._player.right_action()) is not None else []
        return episode._replace(actions=actions)

    def _ask(self, observation: Any) -> Any:
        assert self.policy is not None
        self.channel.enter(SOLVING)
        action = copy_of(self.policy(observation))
        self.channel.enter("step")
        return self._player.action_from(action) if type(action) is str else action

    def _example(self, episode: Episode) -> Any:
        """Return an action whose text can be replaced. If none is known, plain text is tried."""
        if episode.actions:
            return episode.actions[-1]
        self._reset(episode)
        self._player.seed_actions(self._seed)
        try:
            example = self._player.sample()
        except Unsupported:
            return ""
        with suppress(Unsupported, ValueError):  # This leaves the other fields at their defaults.
            if not isinstance(typed := self._player.action_from("text"), str):
                return typed
        return example


def _numbers(reward: Any) -> list[float]:
    parts = (leaf for _, leaf in leaves(reward) if leaf is not None)
    return [float(each.sum() if hasattr(each, "sum") else each) for each in parts]
