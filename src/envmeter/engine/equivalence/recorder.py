"""Plays one instance of a side: for a recording, for tests of its seeding, or for statistics."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from envmeter.adapters.base import Adapter
from envmeter.engine.equivalence import spaces, tracks
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.episode_data import EpisodeData
from envmeter.engine.equivalence.results import (
    SEEDING_TRIALS,
    PlayedEpisode,
    Recording,
    SeedUse,
    Summaries,
)
from envmeter.engine.equivalence.summaries import Summariser
from envmeter.errors import Unsupported
from envmeter.model import Json
from envmeter.model.clocks import Deadline, Stopwatch
from envmeter.model.coverage import Coverage, Patience
from envmeter.play import generators, portable_actions, recording, values
from envmeter.play.actors import Actor
from envmeter.play.batches import plays_batches
from envmeter.play.episode_actors import ScriptActor
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.play.portable_player import PortablePlayer
from envmeter.worker.channel import Channel

MOST_VALUES = 2**24
"""A recording keeps values until they would take 128 MB. From then on it keeps only digests."""
OTHER_SEEDS = 2**29
SEED_TRIALS = 8
LEAST_BEFORE_EARLY_RESETS, EARLY_STEPS = 4, 50

Stop = Callable[[TimeStep], bool]


class Played(NamedTuple):
    episode: Episode
    """With the actions that it took."""
    data: EpisodeData
    described: PlayedEpisode


class SideRecorder:
    def __init__(
        self,
        adapter: Adapter,
        actor: Actor,
        channel: Channel,
        info_keys: Sequence[str],
        *,
        ignored: tuple[str, ...] | None,
        plain_only: bool,
    ) -> None:
        """With `plain_only`, it reads values and legal actions as an older golden file did."""
        self._adapter, self._channel = adapter, channel
        self._info_keys, self._plain_only = info_keys, plain_only
        adapter.as_older_golden_file = plain_only
        self._loop = EpisodeLoop(
            adapter, actor, channel.heartbeat, open_player=PortablePlayer, ignored=ignored
        )
        self.played: list[Played] = []
        """The episodes of the recording."""
        self._room = MOST_VALUES
        self._spaces: tuple[Json, Json] | None = None

    def episodes(self, seed: int, batch: Batch) -> list[Episode]:
        """List a batch's episodes. A script has to play them first, to show what they are."""
        actor = self._loop.actor
        if batch.actions_file:
            recorded: list[Episode] = recording.load(batch.actions_file)
            return recorded[batch.first - batch.actions_first :][: batch.most]
        if isinstance(actor, ScriptActor):
            return self._scripted(seed, batch)
        left = (actor.episode_count or math.inf) - batch.first
        numbered = zip(self._in_pairs(seed + (batch.first + 1) // 2), count(batch.first))
        episodes = (episode._replace(number=number) for episode, number in numbered)
        return list(islice(episodes, int(max(min(batch.most, left), 0))))

    def record(self, episodes: list[Episode], batch: Batch) -> Recording:
        """Play episodes until the batch is done."""
        deadline, stopwatch, steps = Deadline(batch.seconds), Stopwatch(), 0
        for episode in episodes:
            data = self._record_one(episode, _until_given_up(deadline, batch.patience))
            steps, played = steps + data.steps, len(self.played)
            is_full = batch.pause_after_s is not None and self._room < MOST_VALUES / 2
            is_endless = not data.ended and self._loop.actor.episode_count is None
            if deadline.has_passed or batch.is_done(played, steps, stopwatch.seconds):
                break
            if played % 2 == 0 and (is_endless or is_full):
                break
        return self._recording(deadline.spent_s)

    def follow(self, episodes: list[Episode], limits: list[int], seconds: float) -> Recording:
        """Play another recording's episodes, each for at most as many steps as it took there."""
        deadline = Deadline(seconds)
        for episode, limit in zip(episodes, limits, strict=False):
            self._record_one(episode, _until_step(limit, deadline))
            if deadline.has_passed:
                break
        return self._recording(deadline.spent_s)

    def seed_use(self, seconds: float) -> SeedUse | None:
        """Play the recording's actions from other seeds. None means that the time ran out."""
        deadline = Deadline(seconds)
        starts = {self._digest(OTHER_SEEDS + number, 0) for number in range(SEED_TRIALS)}
        if len(starts) > 1:
            return "start"
        originals = self.played * math.ceil(SEED_TRIALS / len(self.played))
        for number, original in enumerate(originals):
            episode = original.episode._replace(seed=OTHER_SEEDS + number)
            try:
                again, _ = self._play(episode, lambda timestep: deadline.has_passed)
            except Exception:  # The actions are not legal in the episode of this seed.
                return "later"
            if deadline.has_passed:
                return None
            if again.digest != original.data.digest:
                return "later"
        return "never"

    def unrepeated_seeds(self, steps: int, seconds: float) -> int | None:
        """Count the seeds whose first `steps` differ when they are played twice in this instance.

        None means that its reset takes no seed, that it has no random actions, or no time was left.
        """
        if not self._adapter.takes_seed():
            return None
        deadline, unrepeated = Deadline(seconds), 0
        for seed in range(OTHER_SEEDS, OTHER_SEEDS + SEEDING_TRIALS):
            try:
                unrepeated += self._digest(seed, steps) != self._digest(seed, steps)
            except Unsupported:
                return None
            if deadline.has_passed:
                return None
        return unrepeated

    def summarise(self, episodes: Iterable[Episode], limit: int, seconds: float) -> Summaries:
        """Reduce each episode to statistics. One that the time cut short is left out."""
        deadline, summariser = Deadline(seconds), Summariser()

        def is_over(timestep: TimeStep) -> bool:
            return timestep.step >= limit or deadline.has_passed

        for episode in episodes:
            data, coverage = self._play(episode, is_over, room=MOST_VALUES, stop_when_full=True)
            if deadline.has_passed:
                break
            summariser.add(data, coverage.paid)
            self._channel.advance()
        return summariser.finish()

    def _in_pairs(self, first_seed: int) -> Iterator[Episode]:
        """Yield for each seed an episode, and then one without a seed, as training would."""
        unseeded = self._adapter.continues_seed or plays_batches(self._adapter)
        for seed in count(first_seed):
            yield Episode(seed, 2 * seed)
            yield Episode(None if unseeded else seed + OTHER_SEEDS, 2 * seed + 1)

    def _scripted(self, seed: int, batch: Batch) -> list[Episode]:
        starts = (Episode(seed + batch.first, number=number) for number in count(batch.first))
        deadline, stopwatch = Deadline(batch.seconds / 2), Stopwatch()
        episodes, steps = list[Episode](), 0
        for episode in recording.record(self._loop, starts):
            episodes.append(episode)
            steps += len(episode.actions or ())
            if deadline.has_passed or batch.is_done(len(episodes), steps, stopwatch.seconds):
                break
        return episodes

    def _play(
        self,
        episode: Episode,
        stop: Stop,
        *more: Callable[[TimeStep], None],
        room: int = 0,
        stop_when_full: bool = False,
    ) -> tuple[EpisodeData, Coverage]:
        """Play an episode, and keep up to `room` of its values."""
        data = EpisodeData(self._info_keys, room, plain_only=self._plain_only)

        def until(coverage: Coverage, timestep: TimeStep) -> bool:
            return timestep.step > 0 and (stop(timestep) or (stop_when_full and data.is_full))

        return data, self._loop.play([episode], data.add, *more, until=until)

    def _record_one(self, episode: Episode, stop: Stop) -> EpisodeData:
        """Play an episode of the recording, and note what became of the random generators."""
        before, at_start = self._generators(), dict[str, str]()

        def note_start(timestep: TimeStep) -> None:
            if timestep.step == 0:
                at_start.update(self._generators())
                self._spaces = self._spaces or (
                    portable_actions.describe(self._loop.action_space()) or self._format(),
                    spaces.of_observations(self._loop.observation_space()),
                )

        data, coverage = self._play(episode, stop, note_start, room=self._room)
        self._room -= data.kept_values
        last, at_end = self._loop.last, self._generators()
        by_reset, by_episode = (_changed(before, after) for after in (at_start, at_end))
        described = PlayedEpisode(
            last.seed,
            last.episode,
            data.steps,
            data.ended,
            coverage.paid,
            data.digest,
            generators=by_reset if by_reset and at_end == at_start else None,
            draws=by_episode,
            flag="terminated"
            if coverage.terminated
            else "truncated"
            if coverage.truncated
            else None,
        )
        taken = last.start._replace(actions=data.actions, cut_short=not data.ended)
        self.played.append(Played(taken, data, described))
        self._channel.advance()
        return data

    def _recording(self, seconds: float) -> Recording:
        episodes = [played.data for played in self.played]
        unreadable = list(dict.fromkeys(name for data in episodes for name in data.unreadable))
        action_space, observation_space = self._spaces or (None, None)
        return Recording(
            [played.described for played in self.played],
            tracks.of(episodes),
            action_space,
            seconds,
            observation_space=observation_space,
            logged_episodes=self._loop.actor.episode_count,
            resets_early=self._resets_early(),
            unreadable=unreadable,
            plain_only=self._plain_only,
        )

    def _resets_early(self) -> bool | None:
        """Play the first episode's start after an end, and then after episodes cut short."""
        if len(self.played) < LEAST_BEFORE_EARLY_RESETS or self.played[0].data.steps < 2:
            return None

        def start_of(played: Played) -> str:
            steps = min(played.data.steps // 2, EARLY_STEPS)
            return self._play(played.episode, lambda timestep: timestep.step >= steps)[0].digest

        first, other = self.played[0], self.played[2]
        try:
            after_end, after_itself, _, after_other = map(start_of, (first, first, other, first))
        except Exception:  # It refuses such a reset, or the actions are no longer legal.
            return False
        return after_end == after_itself == after_other

    def _digest(self, seed: int, steps: int) -> str:
        """Hash the start of a seed's episode, with so many random steps."""
        loop, data = self._loop, EpisodeData((), 0, plain_only=self._plain_only)
        data.add(loop.reset(Episode(seed, seed, task=self.played[0].episode.task)))
        for timestep in loop.steps(loop.sample() for _ in range(steps)):
            data.add(timestep)
        return data.digest

    def _format(self) -> str | None:
        return self._adapter.action_format if self._loop.actor.is_seeded else None

    def _generators(self) -> dict[str, str]:
        held = generators.held_by(self._adapter.env)
        return generators.global_states() | {name: state for name, (_, state) in held.items()}


def _changed(before: dict[str, str], after: dict[str, str]) -> str:
    """Hash the states of the generators that were drawn from, or return "" if none was."""
    states = sorted(state for name, state in after.items() if before.get(name) != state)
    return values.digest_of_leaves(states) if states else ""


def _until_step(limit: int, deadline: Deadline) -> Stop:
    return lambda timestep: timestep.step >= limit or deadline.has_passed


def _until_given_up(deadline: Deadline, patience: Patience) -> Stop:
    """Return the rule that stops an episode which begins now, if it does not end in time."""
    waiting = Deadline(patience.seconds)
    return lambda timestep: (
        deadline.has_passed or (timestep.step > patience.steps and waiting.has_passed)
    )
