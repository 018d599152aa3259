"""Plays one instance of a side: for a recording, for a repeat of it, or for statistics."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from envmeter.adapters.base import Adapter
from envmeter.engine.equivalence import tracks
from envmeter.engine.equivalence.episode_data import WIDTH, EpisodeData
from envmeter.engine.equivalence.players import SidePlayer
from envmeter.engine.equivalence.results import PlayedEpisode, Recording, SeedUse, Summaries
from envmeter.engine.equivalence.summaries import Summariser
from envmeter.engine.replay import generators, play, rehearsal, values
from envmeter.engine.replay.play import Episode
from envmeter.engine.replay.players import plays_batches
from envmeter.errors import Unsupported
from envmeter.model import Case

MOST_VALUES = 2**24
"""A recording ends when its values would take 128 MB."""
OTHER_SEEDS = 2**29
SEED_TRIALS = 8
LEAST_REHEARSED = 2
LEAST_BEFORE_EARLY_RESETS, EARLY_STEPS = 4, 50


class Played(NamedTuple):
    episode: Episode
    """With the actions that it took."""
    data: EpisodeData
    generators: str | None


class Session:
    def __init__(
        self,
        adapter: Adapter,
        case: Case,
        policy: Callable[[Any], Any] | None,
        info_keys: Sequence[str],
        heartbeat: Callable[[], None],
    ) -> None:
        self._adapter, self._info_keys, self._heartbeat = adapter, info_keys, heartbeat
        self._player = SidePlayer(adapter, case, policy)
        self.played: list[Played] = []
        """The episodes of the recording."""

    def in_pairs(self, seed: int) -> Iterator[Episode]:
        """For each seed an episode, and then one without a seed, as training would start it."""
        unseeded = self._adapter.continues_seed or plays_batches(self._adapter)
        for each in count(seed):
            yield Episode(each, 2 * each)
            yield Episode(None if unseeded else each + OTHER_SEEDS, 2 * each + 1)

    def rehearsed(
        self, script: Callable[[Any, int], object], seed: int, first: int, most: int, seconds: float
    ) -> list[Episode]:
        """Return the episodes that a script plays, from its index `first` on."""
        if plays_batches(self._adapter):
            raise Unsupported("--episode plays a single environment, not a vector")
        deadline, episodes = time.perf_counter() + seconds, []

        def going() -> bool:
            self._heartbeat()
            return True

        for episode in islice(
            rehearsal.with_script(self._adapter, script, seed, going, first), most
        ):
            episodes.append(episode)
            if time.perf_counter() > deadline and len(episodes) >= min(most, LEAST_REHEARSED):
                break
        return episodes

    def record(
        self,
        episodes: Iterable[tuple[Episode, int | None]],
        seconds: float,
        enough: Callable[[int, int, float], bool],
    ) -> Recording:
        """Play episodes, each to its limit of steps, until `enough(episodes, steps, seconds)`."""
        start, room, steps = time.perf_counter(), MOST_VALUES, 0
        for episode, limit in episodes:
            self.played.append(played := self._play(episode, limit, start + seconds, room))
            room -= _values_in(played.data)
            steps, spent = steps + played.data.steps, time.perf_counter() - start
            if room <= 0 or spent > seconds or enough(len(self.played), steps, spent):
                break
        data = [each.data for each in self.played]
        spent = time.perf_counter() - start
        space = self._player.described_space
        return Recording(self._described(), tracks.of(data), space, spent, self._resets_early())

    def seed_use(self, seconds: float) -> SeedUse | None:
        """Play the recording's actions from other seeds. None means that the time ran out."""
        deadline = time.perf_counter() + seconds
        originals = self.played * -(-SEED_TRIALS // len(self.played))
        starts = {self._start(OTHER_SEEDS + number) for number in range(SEED_TRIALS)}
        if len(starts) > 1:
            return "start"
        for number, original in enumerate(originals):
            episode = original.episode._replace(seed=OTHER_SEEDS + number)
            try:
                again = self._play(episode, None, deadline, MOST_VALUES).data
            except Exception:  # The actions are not legal in the episode of this seed.
                return "later"
            if time.perf_counter() > deadline:
                return None
            if again.digest != original.data.digest:
                return "later"
        return "never"

    def summarise(self, episodes: Iterable[Episode], limit: int, seconds: float) -> Summaries:
        deadline, summariser = time.perf_counter() + seconds, Summariser()
        for episode in episodes:
            data = self._play(episode, limit, deadline, MOST_VALUES, watch=False).data
            if time.perf_counter() > deadline:
                break
            summariser.add(data)
        return summariser.finish()

    def _resets_early(self) -> bool | None:
        """Play the first episode's start after an end, and then after episodes cut short."""
        if len(self.played) < LEAST_BEFORE_EARLY_RESETS or self.played[0].data.steps < 2:
            return None

        def start_of(played: Played) -> str:
            steps = min(played.data.steps // 2, EARLY_STEPS)
            return self._play(played.episode, steps, math.inf, MOST_VALUES, watch=False).data.digest

        first, other = self.played[0], self.played[2]
        try:
            after_end, after_itself, _, after_other = map(start_of, (first, first, other, first))
        except Exception:  # It refuses such a reset, or the actions are no longer legal.
            return False
        return after_end == after_itself == after_other

    def _start(self, seed: int) -> str:
        self._heartbeat()
        return values.digest(self._player.reset(seed, self.played[0].episode.task).observation)

    def _play(
        self, episode: Episode, limit: int | None, deadline: float, room: int, watch: bool = True
    ) -> Played:
        """With `watch`, also note what became of the random generators."""
        data, before = EpisodeData(self._info_keys), self._generators() if watch else {}
        for move in play.moves(self._player, [episode]):
            self._heartbeat()
            data.add(move)
            if move.step == 0:
                at_start, per_move = self._generators() if watch else {}, _values_in(data) + 4
            elif time.perf_counter() > deadline or move.step * per_move > room:
                break
            if move.step == limit:
                break
        moved = sorted(state for name, state in at_start.items() if before.get(name) != state)
        steady = watch and moved and self._generators() == at_start
        taken = episode._replace(actions=data.actions, cut_short=not data.ended)
        return Played(taken, data, values.digest(moved) if steady else None)

    def _generators(self) -> dict[str, str]:
        held = generators.held_by(self._adapter.env)
        return generators.global_states() | {name: state for name, (_, state) in held.items()}

    def _described(self) -> list[PlayedEpisode]:
        described, seed, after_seed = [], 0, 0
        for episode, data, moved in self.played:
            seed, after_seed = (seed, after_seed + 1) if episode.seed is None else (episode.seed, 0)
            facts = data.steps, data.ended, data.paid, data.digest, moved
            described.append(PlayedEpisode(seed, after_seed, *facts))
        return described


def _values_in(data: EpisodeData) -> int:
    return (data.steps + 1) * sum(min(max(each.sizes), WIDTH) for each in data.columns.values())
