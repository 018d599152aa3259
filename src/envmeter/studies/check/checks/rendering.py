"""Checks that calling `render()` changes nothing in the play."""

import copy
from itertools import islice
from typing import TYPE_CHECKING, Any

from envmeter.model import codes
from envmeter.model.clocks import Stopwatch
from envmeter.play.differences import Evidence, Place, compared_values, first_difference
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.check import branches
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import NOT_REPEATABLE, Result, Results

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

LEAST_LENGTH, AMPLE_LENGTH, AMPLE_S = 10, 200, 0.5


def run(context: "CheckContext") -> Results:
    if not (context.discovery.identity.render_mode or context.first_play.is_built_to_render):
        return {"render": Result(skipped="it has no way to render off screen", applies=False)}
    if obstacle := branches.obstacle(context):
        return {"render": obstacle}
    try:
        with context.fresh(renders=True, closing=False) as worker:
            return {"render": worker.call(play_with_and_without)}
    except WorkerFailed as error:  # Many machines have no graphics.
        return {"render": Result(skipped=f"it cannot render here ({error.failure.first_line})")}


def play_with_and_without(probe: CheckProbe) -> Result:
    if _first_change(probe, _plain_play(probe)) is None:
        return Result()
    # A used instance may differ from a new one in any case. So now each play follows a plain one.
    _plain_play(probe)
    plain = _plain_play(probe)
    if any(map(first_difference, plain, _plain_play(probe))):
        return NOT_REPEATABLE
    if (difference := _first_change(probe, plain)) is None:
        return Result()
    evidence = f"With render() after each step, the same seed and actions diverge: {difference}."
    return Result(codes.RENDER_CHANGES_PLAY, evidence)


def _plain_play(probe: CheckProbe) -> list[dict[str, Any]]:
    timesteps = islice(probe.loop.timesteps(probe.episodes()), AMPLE_LENGTH)
    return [copy.deepcopy(compared_values(timestep)) for timestep in timesteps]


def _first_change(probe: CheckProbe, plain: list[dict[str, Any]]) -> Evidence | None:
    stopwatch = None
    for number, timestep in enumerate(islice(probe.loop.timesteps(probe.episodes()), len(plain))):
        if text := first_difference(plain[number], compared_values(timestep)):
            return Evidence(Place.of(timestep), text)
        probe.adapter.env.render()
        stopwatch = stopwatch or Stopwatch()  # The first call loads the graphics.
        if number >= LEAST_LENGTH and stopwatch.has_passed(AMPLE_S):
            break
    return None
