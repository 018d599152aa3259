"""Checks that a deep copy plays on as its original does."""

import copy
from itertools import islice
from typing import TYPE_CHECKING

from envmeter.errors import Unsupported
from envmeter.model import codes
from envmeter.model.clocks import Deadline
from envmeter.model.secret_patterns import hide_in_output
from envmeter.play.differences import Evidence, Place, compared_values, first_difference
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Replay, ReplayResult
from envmeter.studies.check.results import NOT_REPEATABLE, Result, Results

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

SHORT_LENGTH = 60


def run(context: "CheckContext") -> Results:
    if context.discovery.identity.exclusive:
        return {"copy": Result(skipped="its state lives outside the Python object", applies=False)}
    if not context.repeatable:
        return {"copy": NOT_REPEATABLE}
    with context.fresh(closing=False) as worker:  # A copy may have shared what `close` would free.
        replayed = worker.call(play_beside_a_copy, context.replay())
    if replayed.mismatch is None:
        return {"copy": Result(cut_short=not replayed.finished)}
    if context.first_play.used_generators:
        return {"copy": Result(skipped="it uses a global generator, which a copy has to share")}
    evidence = f"The original and a deep copy diverge: {replayed.mismatch}."
    return {"copy": Result(codes.LOSSY_COPY, evidence)}


def play_beside_a_copy(probe: CheckProbe, replay: Replay) -> ReplayResult:
    """Copy it at three points of its first episode. The last copy plays on into the next one."""
    deadline, short = Deadline(replay.seconds), min(SHORT_LENGTH, replay.length)
    for taken, length in ((7, short), (20, short), (1, replay.length)):
        original = probe.loop.timesteps(probe.episodes())
        for _ in islice(original, taken):
            pass
        try:
            twin = probe.loop.copy()
        except Exception as error:
            raise Unsupported(f"it cannot be copied at all ({error})") from None
        for timestep in islice(original, length):
            if text := _fault(twin, timestep):
                return ReplayResult(Evidence(Place.of(timestep), text))
            if deadline.has_passed:
                return ReplayResult(finished=False)
    return ReplayResult()


def _fault(twin: EpisodeLoop, timestep: TimeStep) -> str | None:
    """Repeat the original's reset or step on the copy, and say how the outcomes differ."""
    expected = copy.deepcopy(compared_values(timestep._replace(flags=None)))
    try:
        repeated = (
            next(twin.steps([timestep.action])) if timestep.step else twin.reset(timestep.start)
        )
    except Exception as error:
        return hide_in_output(f"the copy raises {type(error).__name__}: {error}")[:200]
    return first_difference(expected, compared_values(repeated._replace(flags=None)))
