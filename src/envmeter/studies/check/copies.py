"""Plays a deep copy beside its original, in the worker."""

import copy
import time
from collections.abc import Callable, Iterator
from itertools import islice, tee

from envmeter.adapters.base import Player
from envmeter.engine.replay import play, traces
from envmeter.engine.replay.play import Episode, Move
from envmeter.engine.replay.traces import Evidence, Place
from envmeter.errors import Unsupported
from envmeter.model.secret_patterns import hide_in_output
from envmeter.studies.check.replays import Comparison, Replay

SHORT_MOVES = 60


def compare(
    player: Player,
    episodes: Callable[[], Iterator[Episode]],
    replay: Replay,
    heartbeat: Callable[[], None],
) -> Comparison:
    """Copy it at three points of its first episode. The first copy plays on into the next one."""
    deadline = time.perf_counter() + replay.seconds
    for taken, moves in ((7, SHORT_MOVES), (20, SHORT_MOVES), (1, replay.moves)):
        own, for_copy = tee(episodes())
        original = play.moves(player, own)
        for move in islice(original, taken):
            if move.step == 0:
                next(for_copy)
        try:
            clone = copy.deepcopy(player)
        except Exception as error:
            raise Unsupported(f"it cannot be copied at all ({error})") from None
        for move in islice(original, moves):
            heartbeat()
            if text := _fault(clone, move, for_copy):
                return Comparison(Evidence(Place.of(move), text))
            if time.perf_counter() > deadline:
                return Comparison(finished=False)
    return Comparison()


def _fault(clone: Player, move: Move, episodes: Iterator[Episode]) -> str | None:
    """Make the original's move on the copy, and say how the outcomes differ."""
    move = move._replace(flags=None)
    expected = copy.deepcopy(traces.values(move))
    try:
        if move.step:
            outcome = clone.step(play.copy_of(move.action))
        else:
            episode = next(episodes)
            outcome = clone.reset(episode.seed, episode.task)
    except Exception as error:
        return hide_in_output(f"the copy raises {type(error).__name__}: {error}")[:200]
    return traces.difference(expected, traces.values(move._replace(outcome=outcome)))
