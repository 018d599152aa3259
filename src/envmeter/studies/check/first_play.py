"""The first play, which all watchers observe. The other checks repeat it, or a part of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from envmeter.adapters.base import replies, wrappers
from envmeter.adapters.base.actions import is_discrete
from envmeter.engine import least_evidence
from envmeter.engine.discovery.results import QUIET_RENDER_MODES
from envmeter.model.clocks import Deadline, Stopwatch
from envmeter.model.coverage import Coverage, Patience
from envmeter.play import generators, recording, values
from envmeter.play.episode_actors import ScriptActor
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check import catalog
from envmeter.studies.check.final_observations import FinalObservations, Loss
from envmeter.studies.check.results import Results

INTO_NEXT = 20
"""The steps that are played after an episode's end, to see what it carried into the next."""
AMPLE_LENGTH, AMPLE_S = 5000, 1.0
"""Cheap play goes on past the least evidence, until either of these."""
UNREWARDED_LENGTH, UNREWARDED_S = 20_000, 2.5
"""The same, while every reward has been zero."""


@dataclass(frozen=True)
class FirstPlay:
    coverage: Coverage
    results: Results
    """Those of the watchers."""
    length: int
    """The number of resets and steps."""
    first_end: int | None
    """The length at which each environment had ended an episode."""
    is_enough: bool
    seconds: float
    has_one_reward: bool
    has_mask: bool
    """Whether it has a flag for each action of a discrete space."""
    is_built_to_render: bool
    lost_final: Loss | None
    used_generators: list[str]
    """The global generators whose state the play changed."""
    unreadable: list[str]
    possible_crash: str | None
    """The first error with which a server answered a made-up action."""


class StoppingRule:
    """Counts play, and says when there has been enough of it, or no more is to be had."""

    def __init__(self, envs: int, seconds: float, patience: Patience) -> None:
        self._envs, self._deadline, self._patience = envs, Deadline(seconds), patience
        self._stopwatch, self._waiting = Stopwatch(), Deadline(patience.seconds)
        self.length = self._steps = self._episodes = self._since_end = 0
        self.first_end: int | None = None
        self._enough_at: int | None = None

    @property
    def has_least_evidence(self) -> bool:
        return self._enough_at is not None

    def is_done(self, is_step: bool, ends: int, was_rewarded: bool) -> bool:
        """Count a reset or a step, which ended so many episodes. Return whether to stop now."""
        self.length += 1
        self._steps += self._envs if is_step else 0
        self._episodes += ends
        self._since_end = 0 if ends else self._since_end + 1
        if ends:
            self._waiting = Deadline(self._patience.seconds)
        if self.first_end is None and self._episodes >= self._envs:
            self.first_end = self.length
        is_much = (
            self._episodes >= least_evidence.CHECKED_EPISODES
            or self._steps >= least_evidence.CHECKED_STEPS
        )
        if is_much and self._episodes >= least_evidence.FEWEST_CHECKED_EPISODES * self._envs:
            self._enough_at = self._enough_at or self.length + INTO_NEXT
        length, seconds = (
            (AMPLE_LENGTH, AMPLE_S) if was_rewarded else (UNREWARDED_LENGTH, UNREWARDED_S)
        )
        if self._enough_at and self.length >= self._enough_at:
            return self.length >= length or self._stopwatch.has_passed(seconds)
        is_endless = self._since_end > self._patience.steps and self._waiting.has_passed
        return is_step and (is_endless or self._deadline.has_passed)


def record_episodes(
    loop: EpisodeLoop, episodes: Iterator[Episode], rule: StoppingRule
) -> list[Episode]:
    """Let the user's policy, script or log play, and return its episodes with their actions."""
    episodes = islice(episodes, loop.actor.episode_count)
    if not isinstance(loop.actor, ScriptActor):
        return list(
            recording.record(loop, episodes, lambda t: rule.is_done(t.step > 0, t.ends, True))
        )
    recorded = []
    for episode in recording.record(loop, episodes):
        recorded.append(episode)
        steps = len(episode.actions or ())
        if [step for step in range(steps + 1) if rule.is_done(step > 0, int(step == steps), True)]:
            break
    return recorded


def play(
    loop: EpisodeLoop, episodes: Iterator[Episode], rule: StoppingRule
) -> tuple[FirstPlay, list[recording.Fingerprint]]:
    """Play for all the watchers at once. Also return a fingerprint of each reset and step."""
    watchers = {name: catalog.module(name).Watcher(loop) for name in catalog.WATCHERS}
    finals, states = FinalObservations(loop.adapter), generators.global_states()
    fingerprints, unreadable, crashes = [], dict[str, None](), list[str]()
    stopwatch, was_stopped, has_mask = Stopwatch(), False, False

    def note(timestep: TimeStep) -> None:
        nonlocal has_mask
        fingerprints.append(recording.fingerprint(timestep))
        unreadable.update(
            dict.fromkeys(values.unreadable("observation", timestep.outcome.observation))
        )
        if len(fingerprints) == 1:
            has_mask = is_discrete(loop.action_space()) and loop.mask() is not None
        if (refusal := replies.refusal_in(timestep.outcome)) and refusal.may_be_crash:
            crashes.append(refusal.message)

    def until(coverage: Coverage, timestep: TimeStep) -> bool:
        nonlocal was_stopped
        was_stopped = rule.is_done(timestep.step > 0, timestep.ends, coverage.paid > 0)
        return was_stopped

    coverage = loop.play(episodes, note, *watchers.values(), finals.look_at, until=until)
    is_whole_log = loop.actor.episode_count == loop.resets and not was_stopped
    render_mode = wrappers.own_attribute(wrappers.layers(loop.adapter.env)[-1], "render_mode")
    first_play = FirstPlay(
        coverage,
        {name: watcher.result(coverage) for name, watcher in watchers.items()},
        rule.length,
        rule.first_end,
        is_enough=rule.has_least_evidence or (is_whole_log and coverage.episodes > 0),
        seconds=stopwatch.seconds,
        has_one_reward=watchers["rewards"].shape == () and not watchers["rewards"].fault,
        has_mask=has_mask,
        is_built_to_render=render_mode in QUIET_RENDER_MODES,
        lost_final=finals.loss(),
        used_generators=generators.changed_since(states),
        unreadable=list(unreadable),
        possible_crash=next(iter(crashes), None),
    )
    return first_play, fingerprints
