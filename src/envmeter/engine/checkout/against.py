"""Discovers the two sides of a comparison, of which `--against` puts the base in a commit."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from envmeter.engine.checkout import copy
from envmeter.engine.checkout.copy import Copy
from envmeter.engine.checkout.git import Repository
from envmeter.engine.checkout.lending import Lender
from envmeter.engine.checkout.results import PROBE, ImportProof
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.sides import SideOptions
from envmeter.errors import UsageError
from envmeter.model import Case

Discover = Callable[[Case], Discovery | None]
Found = tuple[Case, Discovery]


def discover_sides(
    context: Context, options: SideOptions, discover: Discover
) -> tuple[Found, Found] | None:
    """Return the base and the new side, or None if one of them cannot be built."""
    base, new = options.cases
    if options.against is None:
        new_found = discover(new)
        base_found = new_found and discover(base)
        return ((base, base_found), (new, new_found)) if base_found and new_found else None

    repository = Repository("--against")
    commit, lender = repository.commit(options.against), Lender(repository.tree)
    checkout = Copy(repository, commit, context.host.folder, options.against)
    if options.build:
        context.progress.stage("building both sides")
        copy.build(context.host, options.build, checkout.root, options.against)
        copy.build(context.host, options.build, repository.tree, "the working tree")
    checkout.borrow(lender, also_tracked=True)
    # The new side comes first: its imports show where to look in the commit.
    if (new_found := discover(new := in_working_tree(new, repository.tree))) is None:
        return None
    if not options.build:
        copy.refuse_unbuilt(repository, new_found)
    base = checkout.holding(base, new_found)
    if (base_found := discover(base)) is None:
        return None
    base_files = checkout.own_files(base_found, new_found)
    tree = repository.tree
    if not (
        new_files := copy.sources_under(tree, new_found) + copy.programs_under(tree, new_found)
    ):
        raise UsageError(f"The target imports no code from {tree}. {copy.OWN_REPOSITORY}")
    if not base_files:
        raise UsageError(f"The target's code does not exist at {options.against}: commit it first.")
    context.add(PROBE, base, ImportProof(commit, base_files, new_files))
    return (base, base_found), (new, new_found)


def in_working_tree(case: Case, tree: Path) -> Case:
    return replace(case, target=replace(case.target, roots=copy.existing([tree / "src", tree])))
