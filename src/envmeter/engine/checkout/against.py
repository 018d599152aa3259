"""Discovers the two sides of a comparison. With `--against`, the base side runs at a commit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from envmeter.engine.analysis import listed
from envmeter.engine.checkout import proof
from envmeter.engine.checkout.git import Repository
from envmeter.engine.checkout.preparation import Discover, Preparation, Side, look_briefly
from envmeter.engine.checkout.results import PROBE, ImportProof
from envmeter.engine.context import Context
from envmeter.engine.discovery import results as discovery
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.sides import SideOptions
from envmeter.errors import UsageError
from envmeter.model import Case, Failure
from envmeter.runner.calls import WorkerFailed

Discovered = tuple[Case, Discovery]


@dataclass(frozen=True)
class Sides:
    discovered: list[Discovered]
    """The case and the discovery of the base side, and then of the new side."""
    confirm: Callable[[], None] = lambda: None
    """Call this after both sides have run. It raises `VerdictRefused` if either read the wrong
    files."""


def discover_sides(context: Context, options: SideOptions, discover: Discover) -> Sides | None:
    """Discover both sides. If either cannot be built, record the failure and return None."""
    if options.against is not None:
        return _against_commit(context, options, options.against, discover)
    base, new = options.cases
    new_discovery = discover(context, new)
    base_discovery = new_discovery and discover(context, base)
    if base_discovery and new_discovery:
        return Sides([(base, base_discovery), (new, new_discovery)])
    return None


def _against_commit(
    context: Context, options: SideOptions, ref: str, discover: Discover
) -> Sides | None:
    repository = Repository.here("--against")
    commit, (base_case, new_case) = repository.commit(ref), options.cases
    preparation = Preparation(context, repository, options.build, options.seed)
    # The new side comes first: it shows where to look in the commit, and what that must not get.
    discover_first = partial(look_briefly, seed=options.seed) if options.build else discover
    in_place = preparation.look_at_working_tree(new_case, discover_first)
    new = preparation.copy_working_tree(new_case, discover, in_place)
    if (new_discovery := _record_discovery(context, new, options.seed)) is None:
        return None
    if new.copy and options.build:
        new_files = proof.own_files(new.copy, preparation.extras, new_discovery)
    else:
        assert preparation.working is not None
        new_files = proof.sources_under(repository.tree, preparation.working)
        new_files += proof.programs_under(repository.tree, preparation.working)
    if not new_files:
        raise UsageError(
            f"The target imports no code from {repository.tree}. {proof.OWN_REPOSITORY}"
        )

    base = preparation.copy_commit(commit, ref, base_case, discover, withheld=new.products)
    if (base_discovery := _record_discovery(context, base, options.seed)) is None:
        return None
    assert base.copy is not None
    base_files = proof.own_files(base.copy, preparation.extras, base_discovery, new_discovery)
    if not base_files:
        raise UsageError(f"The target's code does not exist at {ref}: commit it first.")
    preparation.check(base, new)

    def confirm() -> None:
        preparation.check(base, new)
        preparation.check(new, base)
        origins = ImportProof(commit, base_files, new_files)
        context.add(PROBE, base.case, _with_data_files(origins, preparation, base, new))

    return Sides([(base.case, base_discovery), (new.case, new_discovery)], confirm)


def _record_discovery(context: Context, side: Side, seed: int) -> Discovery | None:
    """Record a side's discovery and return it, or record its failure and return None."""
    if isinstance(side.discovery, Failure):
        context.add(
            discovery.PROBE, side.case, WorkerFailed(side.discovery).unless_usage(), seed=seed
        )
        return None
    context.add(discovery.PROBE, side.case, replace(side.discovery, preload=None), seed=seed)
    return side.discovery


def _with_data_files(
    origins: ImportProof, preparation: Preparation, base: Side, new: Side
) -> ImportProof:
    """Return `origins` with the files outside git that could affect the verdict."""
    extras, new_inputs = preparation.extras, preparation.inputs(new)
    products = base.products | new.products
    given = preparation.ignored_inputs(base) | preparation.ignored_code(base)
    return replace(
        origins,
        shared=_names((given - products) | base.untracked),
        remade=_names(products & (preparation.inputs(base) | new_inputs)),
        untracked=_names((new_inputs & extras.untracked) - base.untracked),
    )


def _names(paths: set[Path]) -> str:
    return listed(sorted(map(str, paths)), most=5)
