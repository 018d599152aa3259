"""Prepares each commit once: its copy, its build and its discovery."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from envmeter.engine.checkout import proof
from envmeter.engine.checkout.git import Repository
from envmeter.engine.checkout.preparation import Preparation, Side, look_briefly
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import sweep
from envmeter.engine.timing.round_planner import FIRST_EPISODE_SHARE
from envmeter.errors import UsageError, VerdictRefused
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
    side: Side

    def on(self, side: str) -> Case:
        return replace(self.case, side=side, pairs=(0,))


class Versions:
    """Prepare the later end of the range first, and then the earlier one."""

    def __init__(self, context: Context, options: Options, repository: Repository) -> None:
        self._options = options
        self._preparation = Preparation(context, repository, options.build, options.seed)
        self._first: Discovery | None = None
        self._ends: list[Side] = []
        # The working tree's imports show where to look in a commit. It need not run, since it is
        # not measured.
        look = partial(look_briefly, seed=options.seed)
        self._working = self._preparation.look_at_working_tree(options.cases[0], look)

    def prepare(self, commit: Commit) -> Version | Failure:
        """Copy, build and inspect a commit. If that fails or it lacks the target, return why."""
        withheld = self._ends[0].products if self._ends else set[Path]()
        known = {path for end in self._ends for path in end.products}
        try:
            side = self._preparation.copy_commit(
                commit.id,
                commit.short,
                self._options.cases[0],
                self._discover,
                withheld=withheld,
                suspects=known if len(self._ends) == 2 else None,
            )
            if isinstance(discovery := side.discovery, Failure):
                return discovery
            assert side.copy is not None
            files = proof.own_files(side.copy, self._preparation.extras, discovery)
            self._preparation.check(side, self._working)
        except UsageError as error:
            return Failure("usage", str(error))
        if not files:
            problem = "The target imports no code of that commit."
            return Failure("usage", f"{problem} {proof.OWN_REPOSITORY}")
        self._ends = [*self._ends, side][:2]
        envs = discovery.identity.fixed_size or 1
        case = replace(side.case, backend=discovery.default_backend, envs=envs)
        return Version(sweep.prepared(case, discovery), discovery, files, side)

    def refusal(self, version: Version, other: Version) -> Failure | None:
        """Return why a commit that has played beside another gives no verdict, if that is so."""
        try:
            self._preparation.check(version.side, other.side)
        except VerdictRefused as error:
            return Failure("usage", str(error))
        return None

    def _discover(self, context: Context, case: Case) -> Discovery | None:
        """Run discovery on a commit. Interference is tested on the first commit only.

        It matters for speed, since two commits are timed side by side.
        """
        timed = self._options.by == "speed"
        discovery = discover(
            context,
            case,
            self._options.seed,
            _BACKENDS,
            concurrency=timed and self._first is None,
            episode_s=FIRST_EPISODE_SHARE * self._options.budget if timed else 0.0,
        )
        if discovery is None:
            return None
        first = self._first = self._first or discovery
        return replace(
            discovery, second_process=first.second_process, interference=first.interference
        )
