"""Solves a task, and plays it again with other replies in place of the solver's."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from envmeter.adapters.base import Outcome
from envmeter.adapters.base.replies import error_in, understood
from envmeter.adapters.base.text_actions import text_fields, text_of, with_text
from envmeter.adapters.rewards.scores import KEYS, score_in
from envmeter.adapters.rewards.tasks import Tasks
from envmeter.engine.tasks import offered
from envmeter.errors import InvalidAction, Unsupported, UsageError, suggest
from envmeter.model import Json
from envmeter.model.trajectories import Trajectory
from envmeter.play import recording
from envmeter.play.episode_actors import LogActor, ScriptActor
from envmeter.play.episodes import Episode, copy_of
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest, leaves
from envmeter.studies.grader.results import Design, Graded, Task
from envmeter.worker.channel import Channel

MOST_TURNS = 100
LONGEST_PROMPT = 100_000
KEPT_SOLUTIONS = 64
SOLVING = "the solver"
REFUSED = Graded(0.0, 0.0, "", ended=False, refused=True)


class Sender:
    def __init__(
        self, loop: EpisodeLoop, channel: Channel, seed: int, reward_key: str | None
    ) -> None:
        self.loop, self._channel, self._seed = loop, channel, seed
        self._reward_key = None if isinstance(loop.adapter.env, Tasks) else reward_key
        self._solved: dict[str, Episode] = {}
        self._logged = loop.actor.logged if isinstance(loop.actor, LogActor) else []
        self.best_logged = _best_by_task(self._logged)
        self.design = Design()
        self.step_phase: str | None = "step"
        """What to tell the runner before a reply is graded. None saves the time of telling it."""

    def configure(self, design: Design) -> None:
        if (design.field, design.task_arg) != (self.design.field, self.design.task_arg):
            self._solved.clear()
        self.design, self.loop.adapter.answer_field = design, design.field

    def look(self, task: Json) -> tuple[Task, str]:
        """Read a task's prompt, and have it solved if that can be done. Also return a digest of
        its first observation."""
        episode = self._solve(task)
        seen = [self._reset(episode).observation for _ in range(3)]
        action, field = self.example(task), self.design.field
        if (example := text_of(action, field)) is None:
            raise UsageError(
                f"Its actions are not text: one is {action!r:.60}. "
                "`envmeter sensitivity actions` shows the rewards of other actions."
            )
        texts = (leaf for _, leaf in leaves(seen[-1]) if isinstance(leaf, str))
        prompt, best = max(texts, key=len, default=""), self.best_logged.get(str(task))
        digests, logged = (
            set(map(digest, seen)),
            None if best is None else self._logged[best].reward,
        )
        is_solved = episode.actions and len(digests) == 1 and (logged is None or logged > 0)
        right, turns = example if is_solved else None, len(episode.actions or ()) or 1
        read = Task(
            prompt[:LONGEST_PROMPT], example, right, logged, len(digests) == 1, field, turns
        )
        return read, min(digests)

    def fields(self, task: Json) -> list[str]:
        """Name the fields of an action that can hold a reply, the likeliest first."""
        if self.loop.takes_transcript:
            return []
        filled = text_fields(self.example(task))
        return list(dict.fromkeys([*filled, *self.loop.adapter.text_fields()]))

    def right(self, task: Json, *, afresh: bool = False) -> Graded:
        """Replay the solver's actions, or ask the policy `afresh`."""
        episode = self._solve(task)
        return self._play(episode, self._asked() if afresh else episode.actions or [])

    def reply(self, task: Json, text: str, *, informed: bool) -> Graded:
        """Send the text at every turn, or if it is `informed`, as the last of the right actions."""
        episode = self._solve(task)
        alone = self.loop.takes_transcript and not informed  # The rest may hold the answer.
        try:
            action = text if alone else with_text(self.example(task), text, self.design.field)
        except ValueError:
            return REFUSED
        before = (episode.actions or [])[:-1] if informed else []
        try:
            return self._play(episode, before + [action] * (1 if informed else MOST_TURNS))
        except Exception as error:
            space = self.loop.action_space()
            outside = space is not None and not space.contains(action)
            if outside or isinstance(error, InvalidAction):
                return REFUSED
            raise

    def example(self, task: Json) -> Any:
        """Return an action whose text can be replaced. If none is known, plain text is tried."""
        if actions := (episode := self._solve(task)).actions:
            return actions[-1]
        if isinstance(self.loop.adapter.env, Tasks):
            return ""
        self._reset(episode)
        self.loop.seed_actions(self._seed)
        try:
            example = self.loop.sample()
        except Unsupported:
            return ""
        if not self.loop.actor.at_random.makes_up_actions:  # It is from the user's own list.
            return example
        with suppress(Unsupported, ValueError):  # This leaves the other fields at their defaults.
            if not isinstance(typed := self.loop.action_from("text"), str):
                return typed
        return example

    def _play(self, episode: Episode, actions: Iterable[Any]) -> Graded:
        outcome, rewards, seen = self._reset(episode), list[float](), []
        error, observation, seconds = None, digest(outcome.observation), 0.0
        for timestep in self.loop.steps(actions):
            seen.append(observation + digest(timestep.action))
            outcome, seconds = understood(timestep.outcome), max(seconds, timestep.seconds)
            error = error or error_in(outcome)
            observation = "" if outcome.ended else digest(outcome.observation)
            rewards.append(self._reward_of(outcome))
        if not math.isfinite(total := sum(rewards)):
            raise ValueError(f"the reward is {total}")
        graded = Graded(total, rewards[-1], digest("".join(seen)), outcome.ended, error=error)
        return replace(graded, seconds=seconds)

    def _reward_of(self, outcome: Outcome) -> float:
        reward, key = outcome.reward, self._reward_key
        if isinstance(reward, Mapping) and (key or reward.keys() & set(KEYS)):
            return score_in(reward, key) or 0.0
        if key:
            info = outcome.info if isinstance(outcome.info, Mapping) else {}
            if key not in info and outcome.ended:
                problem = (
                    f"--reward {key} is not in the last step's info.{suggest(key, map(str, info))}"
                )
                raise UsageError(f"{problem} It has: {', '.join(map(str, info)) or 'nothing'}.")
            reward = info.get(key)
        parts = (leaf for _, leaf in leaves(reward) if leaf is not None)
        return sum(float(part.sum() if hasattr(part, "sum") else part) for part in parts)

    def _reset(self, episode: Episode) -> Outcome:
        self._enter("first_reset")
        outcome = self.loop.reset(episode).outcome
        self._enter("step")
        return outcome

    def _enter(self, phase: str) -> None:
        if self.step_phase:
            self._channel.enter(self.step_phase if phase == "step" else phase)
        self._channel.phase = phase

    def _solve(self, task: Json) -> Episode:
        """Return the task's start, with the solver's actions if there is one."""
        if repr(task) not in self._solved:
            if len(self._solved) >= KEPT_SOLUTIONS:
                del self._solved[next(iter(self._solved))]
            self._solved[repr(task)] = self._solve_anew(task)
        return self._solved[repr(task)]

    def _solve_anew(self, task: Json) -> Episode:
        best, actor = self.best_logged.get(str(task)), self.loop.actor
        if best is not None or isinstance(actor, ScriptActor):
            self._enter("step")
            start = Episode(task, number=task) if best is None else Episode(None, number=best)
            return next(recording.record(self.loop, [start]))
        seed, arguments = offered.start_of(task, self.design.task_arg, self._seed)
        self._reset(episode := Episode(seed, task=arguments))
        if not actor.is_seeded:
            return episode._replace(actions=[t.action for t in self.loop.steps(self._asked())])
        right = self.loop.right_action()
        return episode._replace(actions=[] if right is None else [right])

    def _asked(self) -> Iterator[Any]:
        """Yield the policy's actions. A failure in it is put down to the solver, not the grader."""
        for _ in range(MOST_TURNS):
            self._enter(SOLVING)
            action = copy_of(self.loop.choose())
            self._enter("step")
            yield self.loop.adapter.typed(action)


def _best_by_task(logged: Sequence[Trajectory]) -> dict[str, int]:
    """Return the position of each task's episode with the highest logged return, or its first."""
    best: dict[str, int] = {}
    for position, episode in enumerate(logged):
        rival = logged[best.setdefault(episode.task, position)].reward
        if episode.reward is not None and (rival is None or episode.reward > rival):
            best[episode.task] = position
    return best
