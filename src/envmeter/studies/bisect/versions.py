"""Prepares each commit once: its copy, its build and its discovery."""

from dataclasses import dataclass, replace

from envmeter.engine.checkout import copy
from envmeter.engine.checkout.against import in_working_tree
from envmeter.engine.checkout.copy import Copy, NotItsOwnCode
from envmeter.engine.checkout.git import Repository
from envmeter.engine.checkout.lending import Lender
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import sweep
from envmeter.engine.timing.budget import FIRST_EPISODE_SHARE
from envmeter.errors import UsageError
from envmeter.model import Case, Failure
from envmeter.studies.bisect.options import Options
from envmeter.studies.bisect.results import Commit

_BACKENDS = ("loop", "sync", "native", "sessions")


@dataclass(frozen=True)
class Version:
    case: Case
    discovery: Discovery
    files: tuple[str, ...]
    """The files of the commit that it runs."""

    def on(self, side: str) -> Case:
        return replace(self.case, side=side, pairs=(0,))


class Versions:
    def __init__(self, context: Context, options: Options, repository: Repository) -> None:
        self._context, self._options, self._repository = context, options, repository
        self._lender = Lender(repository.tree)
        self._first: Discovery | None = None
        self._working = self._look_at_working_tree()

    def prepare(self, commit: Commit) -> Version | Failure:
        """A commit that cannot be built, or that lacks the target, gives the reason."""
        context, options = self._context, self._options
        checkout = Copy(self._repository, commit.id, context.host.folder, commit.short)
        try:
            if options.build:
                copy.build(context.host, options.build, checkout.root, commit.short)
            checkout.borrow(self._lender, also_tracked=False)
            case = checkout.holding(options.cases[0], self._working)
            found = self._discover(case)
        except UsageError as error:
            return Failure("usage", str(error))
        if isinstance(found, Failure):
            return found
        try:
            files = checkout.own_files(found)
        except NotItsOwnCode as error:
            return Failure("usage", str(error))
        if not files:
            return Failure(
                "usage", f"The target imports no code of that commit. {copy.OWN_REPOSITORY}"
            )
        envs = found.identity.fixed_size or 1
        case = replace(case, backend=found.default_backend, envs=envs)
        return Version(sweep.prepared(case, found), found, files)

    def _discover(self, case: Case) -> Discovery | Failure:
        """Two commits are timed side by side. Whether instances get along is tested only once."""
        timed, quiet = self._options.by == "speed", self._context.unrecorded()
        found = discover(
            quiet,
            case,
            self._options.seed,
            _BACKENDS,
            concurrency=timed and self._first is None,
            episode_s=FIRST_EPISODE_SHARE * self._options.budget if timed else 0.0,
        )
        if found is None:
            failure = quiet.recorder.record.trials[-1].failure
            assert failure is not None
            return failure
        first = self._first = self._first or found
        return replace(found, second_process=first.second_process, interference=first.interference)

    def _look_at_working_tree(self) -> Discovery | None:
        """Its imports show where to look in a commit. It need not run, since it is not measured."""
        options, tree = self._options, self._repository.tree
        case = in_working_tree(options.cases[0], tree)
        # Python would leave its bytecode in the user's folders.
        case = replace(case, target=replace(case.target, writes_bytecode=False))
        try:
            found = discover(self._context.unrecorded(), case, options.seed, concurrency=False)
        except UsageError:
            return None
        if found and not options.build:
            copy.refuse_unbuilt(self._repository, found)
        return found
