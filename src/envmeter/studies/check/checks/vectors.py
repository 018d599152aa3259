"""Checks that vectors give the data of a plain loop, and that a vector loses no observation."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from envmeter.adapters.base import lasting_state
from envmeter.backends.registry import BACKENDS
from envmeter.backends.sync_vector import SyncVector
from envmeter.model import BackendSetup, codes
from envmeter.play import recording
from envmeter.play.differences import Evidence, Place
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check import replays
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Replay, ReplayResult
from envmeter.studies.check.results import NOT_REPEATABLE, Result, Results
from envmeter.targets import Instance

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

VECTOR_BACKENDS = ("sync", "async", "shared")


def run(context: "CheckContext") -> Results:
    if context.discovery.identity.vector:
        return {"vectors": _final_observations(context)}
    return {"vectors": _obstacle(context) or _through_vectors(context)}


def _final_observations(context: "CheckContext") -> Result:
    if loss := context.first_play.lost_final:
        if loss.by_design:
            return Result(advice=(loss.text,))
        return Result(
            codes.FINAL_OBSERVATION, loss.text, remedy=loss.remedy, harmless=not loss.truncated
        )
    return (
        Result()
        if context.first_play.coverage.episodes
        else Result(skipped="none of its episodes ended")
    )


def _obstacle(context: "CheckContext") -> Result | None:
    discovery = context.discovery
    if refusal := discovery.support["sync"].refusal:
        return Result(skipped=refusal, applies=False)
    if not context.repeatable:
        return NOT_REPEATABLE
    if not context.first_play.has_one_reward:
        return Result(
            skipped="Gymnasium's vectors hold one number as a reward", blocked_by=("rewards",)
        )
    if discovery.interference or discovery.second_process or context.interferes:
        reason = "instances disturb or exclude each other"
        return Result(skipped=reason, blocked_by=("instances", "isolation"))
    if context.play.scripted:
        return Result(skipped="a vector cannot make a script's resets")
    return None


def _through_vectors(context: "CheckContext") -> Result:
    discovery = context.discovery
    plain = replace(context.replay("as stored"), file=context.file("stored"))
    with ExitStack() as held:
        worker = held.enter_context(context.fresh(closing=False))
        finished = worker.call(CheckProbe.record, plain)
        worker.call(CheckProbe.close)
        for backend in VECTOR_BACKENDS:
            support = discovery.support[backend]
            if support.refusal or (backend == "sync" and discovery.second_instance):
                continue
            if discovery.second_instance:  # A process may not get a second simulator, ever.
                held.close()
                worker = held.enter_context(context.fresh(closing=False, build=False))
            replay = replace(plain, seconds=context.allowance_s)
            replayed = worker.call(replay_in_vector, replay, backend, support.setup, context.seed)
            if mismatch := replayed.mismatch:
                held.close()
                mismatch = mismatch if replayed.explained else context.explained(plain, mismatch)
                evidence = f"A plain loop and the {backend} backend diverge: {mismatch}."
                return Result(codes.VECTOR_MISMATCH, evidence)
            finished &= replayed.finished
    return Result(cut_short=not finished)


def replay_in_vector(
    probe: CheckProbe, replay: Replay, backend: str, setup: BackendSetup, seed: int
) -> ReplayResult:
    """Play the recorded episodes in a vector of two, and compare them with the plain loop's."""
    from envmeter.adapters.gymnasium.vector import GymnasiumVector
    from envmeter.play.twin_rows import SecondRowPlayer

    probe.load()  # This worker may have built nothing so far.
    case = replace(probe.case, backend=backend, workers=2, envs=2, setup=setup)
    builder = BACKENDS[backend](probe.source, case)
    assert isinstance(builder, SyncVector)
    probe.channel.enter("env_creation")
    # The instance that played comes second: a vector's first row hides more faults.
    makers = (builder.env_fn(Instance(index, seed)) for index in (1, 0))
    vector = builder.vector([partial(lasting_state.made_still, make) for make in makers])
    probe.channel.enter("step")
    adapter, heartbeat = GymnasiumVector(vector), probe.channel.heartbeat
    loop = EpisodeLoop(
        adapter, probe.actor, heartbeat, open_player=SecondRowPlayer, ignored=case.play.ignore
    )
    try:
        return replays.compare(loop.timesteps(recording.load(f"{replay.file}.episodes")), replay)
    except (TypeError, ValueError) as error:
        text = f"the vector cannot hold its values ({error})"
        return ReplayResult(Evidence(Place(seed, 0, 0, ""), text), explained=True)
    finally:
        vector.close()
