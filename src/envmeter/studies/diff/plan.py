"""Opens the sides of `diff` and compares them, or makes the golden file of a single one."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from envmeter.engine import evidence
from envmeter.engine.checkout.against import Sides, discover_sides
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.equivalence import plan
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import PROBE
from envmeter.engine.equivalence.sampling import Sampling
from envmeter.engine.equivalence.side import LiveSide, Side, SideFailed, step_limit_for
from envmeter.engine.equivalence.waves import Waves
from envmeter.engine.search import auto
from envmeter.engine.sides import SIDES
from envmeter.engine.timing import sweep
from envmeter.errors import UsageError, VerdictRefused
from envmeter.model import Case, expanded
from envmeter.model.case import POLICY_SUFFIX
from envmeter.model.clocks import Deadline
from envmeter.options import PLAYERS, flag
from envmeter.options.callables import display
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.diff import golden
from envmeter.studies.diff.golden import GoldenSide
from envmeter.studies.diff.options import Options

GOLDEN_EPISODES = 4000
"""A golden file's sample ends at this many episodes, or when the patience does."""
_WHO_PLAYS = (*PLAYERS, "actions")


def run(context: Context, options: Options) -> None:
    golden_sides = (side for side in SIDES if options.is_golden(side))
    stored = {side: GoldenSide(expanded(options.side(side).address)) for side in golden_sides}
    for number, file in enumerate(stored.values()):
        options = _as_stored(options, file, is_first=number == 0)
    if (sides := _discover(context, options)) is None:
        return
    limit = max(
        (discovery.identity.work.episode_limit or 0 for _, discovery in sides.discovered), default=0
    )
    effort = Effort.thorough(context.deadline, options.episodes, limit)
    if any(_names_another_actor(options, file) for file in stored.values()):
        effort = replace(effort, tries_distributions=False)
    if options.episodes is None:
        effort = replace(effort, find_skill=partial(_skill, context, options, sides, stored))
    plain_only = any(file.plain_only for file in stored.values())
    try:
        with ExitStack() as stack:
            live = {
                case.side: stack.enter_context(_live(context, case, discovery, options, plain_only))
                for case, discovery in sides.discovered
            }
            if not options.has_two_sides:
                context.add(
                    golden.PROBE, sides.discovered[0][0], _golden(context, live["base"], effort)
                )
                return
            base, new = (stored[side] if side in stored else live[side] for side in SIDES)
            comparison = plan.compare(context, base, new, options.tolerance, effort)
            if comparison.shortfall == "other actions":
                raise VerdictRefused(_played_otherwise(next(iter(stored.values()))))
            sides.confirm()
            context.add(PROBE, Case(options.side("new")), comparison, seed=options.seed)
    except SideFailed as error:
        sides.confirm()
        context.add(PROBE, error.case, WorkerFailed(error.failure).unless_usage())


def _skill(
    context: Context, options: Options, sides: Sides, stored: dict[str, GoldenSide]
) -> str | None:
    """Return the file of a searched policy: the golden file's, or else one for the base."""
    if not sides.discovered:
        return None
    if file := next(iter(stored.values()), None):
        return file.write_policy(context.host.folder / f"golden{POLICY_SUFFIX}")
    return auto.skilled_policy(context, *sides.discovered[0], options.seed)


def _names_another_actor(options: Options, file: GoldenSide) -> bool:
    """Return whether the policy, script, log or list has another name than the golden file's."""

    def name(address: str | None) -> str:
        return display(address or "").rpartition(":")[2].rpartition("/")[2]

    return any(name(getattr(options, n)) != name(getattr(file.options, n)) for n in _WHO_PLAYS)


def _played_otherwise(file: GoldenSide) -> str:
    """Explain that a golden file's actions are not those that were taken now."""
    for name in _WHO_PLAYS:
        if address := getattr(file.options, name):
            return (
                f"{file.path} was made with another {flag(name)}: {address} took other actions. "
                "Give that one, as it was then, or make the golden file again."
            )
    return f"{file.path} was made with other random actions. Make the golden file again."


def _as_stored(options: Options, side: GoldenSide, is_first: bool) -> Options:
    """Play as a golden file was played. Code that it names is run only if it is named again."""
    then = side.options
    for name in _WHO_PLAYS:
        if is_first and bool(getattr(then, name)) != bool(getattr(options, name)) and options.cases:
            given = (
                f"{flag(name)} {getattr(then, name)}" if getattr(then, name) else f"no {flag(name)}"
            )
            raise UsageError(f"{side.path} was made with {given}: do the same now.")
    if options.episodes and options.episodes > side.episodes:
        raise UsageError(f"{side.path} holds only {side.episodes:,} episodes: lower --episodes.")
    for name, default in (("seed", 0), ("info", None), ("ignore", None)):
        is_left_out = is_first and getattr(options, name) == default
        if not is_left_out and getattr(options, name) != getattr(then, name):
            raise UsageError(f"{side.path} was made with another {flag(name)}. Leave it out.")
    return replace(options, seed=then.seed, info=then.info, ignore=then.ignore)


def _discover(context: Context, options: Options) -> Sides | None:
    def one(context: Context, case: Case) -> Discovery | None:
        backends = dict.fromkeys(["loop", "sessions", "native", _backend(case, options) or "loop"])
        return discover(context, case, options.seed, backends, concurrency=False)

    if len(cases := options.cases) == 2:
        return discover_sides(context, options, one)
    discovered = [(case, discovery) for case in cases if (discovery := one(context, case))]
    return Sides(discovered) if len(discovered) == len(cases) else None


def _backend(case: Case, options: Options) -> str | None:
    backend: str | None = getattr(options, f"{case.side}_backend")
    return backend


def _live(
    context: Context, case: Case, discovery: Discovery, options: Options, plain_only: bool
) -> LiveSide:
    backend = _backend(case, options) or discovery.default_backend
    is_vector = discovery.identity.vector or backend not in ("loop", "sessions")
    envs = discovery.identity.fixed_size or (options.envs if is_vector else 1)
    if discovery.identity.is_simulator:  # Its episodes depend on the size, so that is not free.
        envs = discovery.rows
    case = replace(case, backend=backend, envs=envs)
    if refusal := discovery.support[backend].refusal:
        raise UsageError(f"The {case.side} side cannot run on {backend}: {refusal}.")
    return LiveSide(
        context,
        sweep.prepared(case, discovery),
        discovery,
        options.seed,
        options.info or (),
        plain_only=plain_only,
    )


def _golden(context: Context, side: Side, effort: Effort) -> golden.Golden:
    """Play one instance, as every later comparison will, and then a second against it."""
    deadline, least = context.deadline, min(effort.least_episodes, golden.MOST_EPISODES)
    most = min(effort.first_batch.most, golden.MOST_EPISODES)
    batch = replace(effort.first_batch, most=most, least=least, pause_after_s=None)
    context.progress.expect(2 * least)
    context.progress.stage("playing it, and then against itself")
    recording, batch = side.record(replace(batch, seconds=0.45 * deadline.left_s))
    repeatability = side.repeatability(replace(batch, seconds=max(deadline.left_s, 1.0)), recording)
    policy = effort.find_skill() if repeatability.repeats else None
    skilled = _skilled_play(side, effort.skilled_batch(policy)) if policy else None
    context.progress.stage("sampling its distributions")
    for_sample = Deadline(min(1.5 * evidence.patience_s(deadline.seconds), deadline.left_s))
    limit, waves = step_limit_for(recording), Waves(context, [side])
    sampling = Sampling(context, (side,), waves, replace(effort, deadline=for_sample), limit)
    sampling.play_to(
        effort.most_sampled or GOLDEN_EPISODES, recording.seconds / len(recording.episodes)
    )
    made = golden.made_of(recording, repeatability, side.sample, limit, least)
    return replace(made, skilled=skilled)


def _skilled_play(side: Side, batch: Batch) -> golden.StoredSkill | None:
    """Record a searched policy's episodes. Those that do not repeat are no use later."""
    assert batch.policy is not None
    recording, played = side.record(batch)
    repeats = side.repeatability(played, recording).repeats
    return golden.stored_skill(Path(batch.policy), recording) if repeats else None
