"""Decides how long the first play goes on. All other checks repeat it, or a part of it."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from envmeter.adapters.base import Adapter, Player
from envmeter.engine.replay import generators, play, rehearsal, traces
from envmeter.engine.replay.play import Episode, Move
from envmeter.engine.replay.players import plays_batches
from envmeter.engine.replay.traces import Print
from envmeter.errors import Unsupported
from envmeter.studies.check.scan import Scan, Scanner

INTO_NEXT = 20
"""The moves that are played after an episode's end, to see what it carried into the next."""
USUAL_MOVES, USUAL_S = 5000, 1.0
UNPAID_MOVES, UNPAID_SHARE = 20_000, 0.25
"""Play goes on for longer while no reward has been paid."""
LEAST_MOVES, MOST_MOVES = 6, 1_000_000


def scan(
    adapter: Adapter, player: Player, moves: Iterator[Move], longest_s: float
) -> tuple[Scan, list[Print]]:
    """Play two whole episodes and the start of a third, or one and a start if they are long."""
    scanner, prints, start = Scanner(adapter, player), [], time.perf_counter()
    found, size = scanner.scan, adapter.size if adapter.vector else 1
    states, enough_at = generators.global_states(), MOST_MOVES
    for move in moves:
        prints.append(traces.fingerprint(move))
        scanner.look_at(move)
        found.seconds = seconds = time.perf_counter() - start
        if found.episodes >= 2 * size or (
            found.first_end == found.moves and seconds > longest_s / 3
        ):
            enough_at = min(enough_at, found.moves + INTO_NEXT)
        usual = (USUAL_MOVES, USUAL_S) if found.paid else (UNPAID_MOVES, UNPAID_SHARE * longest_s)
        if found.moves >= enough_at and (found.moves >= usual[0] or seconds >= usual[1]):
            break
        if found.moves >= LEAST_MOVES and seconds > longest_s:
            break
    found.used_generators = generators.changed_since(states)
    return scanner.finish(), prints


def rehearse(
    adapter: Adapter,
    player: Player,
    policy: Callable[[Any], Any] | None,
    script: Callable[[Any, int], object] | None,
    seed: int,
    longest_s: float,
    heartbeat: Callable[[], None],
) -> list[Episode]:
    """Return the episodes that the user's policy or script plays."""
    if plays_batches(adapter):
        raise Unsupported("--policy and --episode play a single environment, not a vector")
    start = time.perf_counter()

    def going() -> bool:
        heartbeat()
        return time.perf_counter() - start < longest_s

    if script:
        source = rehearsal.with_script(adapter, script, seed, going)
    else:
        assert policy is not None
        episodes = (play.as_training if adapter.continues_seed else play.all_seeded)(seed)
        source = rehearsal.with_policy(player, policy, episodes, going)
    played, moves = list[Episode](), 0
    for episode in source:
        played.append(episode)
        moves += 1 + len(episode.actions or ())
        usual = moves >= USUAL_MOVES or time.perf_counter() - start >= USUAL_S
        if not going() or (len(played) >= 3 and usual):
            break
    return played
