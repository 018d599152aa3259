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
from envmeter.model import Case, PoolSetup

VECTOR_SIZE = 2
"""The size of a vector with code of its own. A second environment shows interference."""


def look(context: Context, sides: Sequence[tuple[Case, Discovery]], seed: int) -> Comparison | None:
    """Record how the data of two timed cases compares, under the second of them."""
    episode_s = max(
        discovery.first_episode.seconds if discovery.first_episode else 0 for _, discovery in sides
    )
    if not all(discovery.first_episode and discovery.first_episode.ended for _, discovery in sides):
        episode_s = 0.0  # The end of an episode is out of reach anyway.
    effort, recorded = Effort.quick(episode_s, context.deadline.left_s), sides[1][0]
    with ExitStack() as stack:
        base, new = (
            stack.enter_context(
                LiveSide(context, _smallest_equivalent_case(case, discovery), discovery, seed)
            )
            for case, discovery in sides
        )
        try:
            comparison = plan.compare(context, base, new, Tolerance(), effort)
        except SideFailed as error:
            context.add(PROBE, recorded, error.failure)
            return None
    context.add(PROBE, recorded, comparison)
    return comparison


def _smallest_equivalent_case(case: Case, discovery: Discovery) -> Case:
    """Return the smallest case that runs the same code for the environment."""
    if (backend := implementation(case.backend)) == "loop":
        case = sweep.prepared(replace(case, backend=discovery.default_backend, envs=1), discovery)
    else:
        case = replace(case, backend=backend, envs=min(case.envs, VECTOR_SIZE))
    return replace(
        case, workers=1, envs=discovery.identity.fixed_size or case.envs, pool=PoolSetup()
    )
