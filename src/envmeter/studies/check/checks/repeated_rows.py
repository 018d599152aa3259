"""Checks that the rows of a vector do not play the same episodes."""

from collections import defaultdict
from typing import TYPE_CHECKING

from envmeter.engine.analysis import listed
from envmeter.model import codes
from envmeter.play.batches import row_of_step
from envmeter.play.episodes import Episode
from envmeter.play.recording import fingerprint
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
    with context.fresh() as worker:
        return worker.call(find_repeats)


def find_repeats(probe: CheckProbe) -> Result:
    """Give rows that have been alike so far the same actions, and see whether they stay alike."""
    loop = probe.loop
    if probe.adapter.size < 2 or loop.batcher is None:
        return Result(skipped="it is played one row at a time", applies=False)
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
