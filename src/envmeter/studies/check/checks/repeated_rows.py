"""Checks that the rows of a vector do not play each other's episodes, or their own again."""

from collections import defaultdict
from itertools import count
from typing import TYPE_CHECKING

from envmeter.adapters.base.vector import Vector
from envmeter.engine.analysis import listed
from envmeter.model import codes
from envmeter.play.batches import row_of, row_of_step
from envmeter.play.episodes import Episode
from envmeter.play.recording import fingerprint
from envmeter.play.values import digest
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

SEEDS, STEPS = 12, 30
LEAST_DISTINCT = 9
"""With so many different plays among the seeds, no two rows agree on all of them by chance."""
MOST_ROWS = 256
REMEDY = "Unless they are agents of one game, give each row a seed or random numbers of its own."


def check(context: "CheckContext") -> Result:
    steps = context.first_play.first_end or 0
    return context.at_random(lambda worker: worker.call(find_repeats, steps))


def find_repeats(probe: CheckProbe, most_steps: int) -> Result:
    if probe.loop.batcher is None:
        return Result(skipped="it is played one row at a time", applies=False)
    if _returns_to_its_starts(probe, most_steps):
        evidence = (
            "Each row starts every episode as it did its first, though seeds give other starts."
        )
        return Result(codes.REPEATED_EPISODE, evidence)
    return _find_twins(probe)


def _returns_to_its_starts(probe: CheckProbe, most_steps: int) -> bool:
    loop, vector = probe.loop, probe.adapter
    assert isinstance(vector, Vector)

    def start_of(row: int) -> str:
        return digest(row_of(loop.last.outcome.observation, row))

    by_seed = set()
    for seed in range(probe.seed, probe.seed + SEEDS):
        loop.reset(Episode(seed, probe.seed))
        by_seed.add(start_of(0))
    if len(by_seed) < LEAST_DISTINCT:
        return False
    first, repeats, waiting = list(map(start_of, range(vector.size))), 0, list[int]()
    for timestep in loop.steps((loop.sample() for _ in count()), SEEDS * most_steps):
        ended = timestep.ended_rows
        starting, waiting = ended if vector.resets_within_step else waiting, ended
        if any(start_of(row) != first[row] for row in starting):
            return False
        if (repeats := repeats + len(starting)) >= SEEDS:
            return True
    return False


def _find_twins(probe: CheckProbe) -> Result:
    """Give rows that have been alike so far the same actions, and see whether they stay alike."""
    loop = probe.loop
    assert loop.batcher is not None
    groups = [list(range(min(probe.adapter.size, MOST_ROWS)))]
    plays: dict[int, set[int]] = defaultdict(set)
    for seed in range(probe.seed, probe.seed + SEEDS):
        loop.reset(Episode(seed, probe.seed))
        history = dict.fromkeys((row for group in groups for row in group), 0)
        for step in range(STEPS + 1):
            if step:
                actions = loop.batcher.split(loop.sample())
                for first, *others in groups:
                    for row in others:
                        actions[row] = actions[first]
                next(loop.steps([loop.batcher.join(actions, loop.last.outcome.observation)]))
            for row in (row for group in groups for row in group):
                history[row] = hash((history[row], fingerprint(row_of_step(loop.last, row))))
            if not (groups := _still_alike(groups, history)):
                return Result()
        for row, play in history.items():
            plays[row].add(play)
    if not (twins := [group for group in groups if len(plays[group[0]]) >= LEAST_DISTINCT]):
        return Result()
    evidence = (
        f"Given the same actions, the rows {listed(map(str, twins[0]))} play the same episode from "
        f"each of {SEEDS} seeds, though the seeds give different ones."
    )
    return Result(codes.REPEATED_EPISODE, evidence, remedy=REMEDY, harmless=True)


def _still_alike(groups: list[list[int]], history: dict[int, int]) -> list[list[int]]:
    split: dict[tuple[int, int], list[int]] = defaultdict(list)
    for group in groups:
        for row in group:
            split[group[0], history[row]].append(row)
    return [rows for rows in split.values() if len(rows) > 1]
