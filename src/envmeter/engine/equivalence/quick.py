"""A quick comparison of two sides' data, made before their speeds are compared."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from envmeter.backends.registry import implementation
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.equivalence import plan
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import PROBE, Comparison, Tolerance
from envmeter.engine.equivalence.side import LiveSide, SideFailed
from envmeter.engine.timing import sweep
from envmeter.engine.timing.parents import Parents
from envmeter.model import Case, Failure, PoolSetup
from envmeter.runner.fork_parent import ForkParent

SAMPLING_S = 1.5
VECTOR_SIZE = 2
"""The size of a vector with code of its own. A second environment shows interference."""


def look(
    context: Context,
    sides: Sequence[tuple[Case, Discovery]],
    seed: int,
    parents: Parents,
    sampling_s: float = SAMPLING_S,
) -> Comparison | None:
    """Record how the data of two timed cases compares, under the second of them."""
    forking = [parents.of(case) for case, _ in sides]
    outcome = _compare(context, sides, seed, forking, sampling_s)
    if isinstance(outcome, Failure) and any(forking):  # The fork may be to blame.
        outcome = _compare(context, sides, seed, [None, None], sampling_s)
    context.add(PROBE, sides[1][0], outcome)
    return None if isinstance(outcome, Failure) else outcome


def _compare(
    context: Context,
    sides: Sequence[tuple[Case, Discovery]],
    seed: int,
    parents: Sequence[ForkParent | None],
    sampling_s: float,
) -> Comparison | Failure:
    episode_s = max(
        discovery.first_episode.seconds if discovery.first_episode else 0 for _, discovery in sides
    )
    if not all(discovery.first_episode and discovery.first_episode.ended for _, discovery in sides):
        episode_s = 0.0  # The end of an episode is out of reach anyway.
    effort = Effort.quick(episode_s, context.deadline.left_s, sampling_s)
    with ExitStack() as stack:
        base, new = (
            stack.enter_context(
                LiveSide(context, _smallest_equivalent_case(*side), side[1], seed, parent=parent)
            )
            for side, parent in zip(sides, parents, strict=True)
        )
        try:
            return plan.compare(context, base, new, Tolerance(), effort)
        except SideFailed as error:
            return error.failure


def _smallest_equivalent_case(case: Case, discovery: Discovery) -> Case:
    """Return the smallest case that runs the same code for the environment."""
    if (backend := implementation(case.backend)) == "loop":
        case = sweep.prepared(replace(case, backend=discovery.default_backend, envs=1), discovery)
    else:
        case = replace(case, backend=backend, envs=min(case.envs, VECTOR_SIZE))
    return replace(
        case, workers=1, envs=discovery.identity.fixed_size or case.envs, pool=PoolSetup()
    )
