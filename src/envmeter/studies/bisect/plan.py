"""Runs the search on the user's repository, and records each of its steps."""

from dataclasses import replace

from envmeter.engine.cause import plan as cause
from envmeter.engine.checkout.git import Repository
from envmeter.engine.context import Context
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.side import SideFailed
from envmeter.engine.timing.series import Series
from envmeter.errors import UsageError
from envmeter.model import Failure
from envmeter.model.figures import counted
from envmeter.studies.bisect.history import GitHistory
from envmeter.studies.bisect.options import Options
from envmeter.studies.bisect.pairs import Measurement
from envmeter.studies.bisect.results import (
    CHANGE,
    PAIR,
    RANGE,
    SKIPPED,
    Change,
    Commit,
    Pair,
    Range,
)
from envmeter.studies.bisect.search import Search
from envmeter.studies.bisect.versions import Version, Versions

SEEDS_PER_PAIR = 1009


def run(context: Context, options: Options) -> None:
    repository = Repository.here("bisect")
    history = GitHistory(repository)
    assert options.good is not None
    good, bad = history.commit(options.good), history.commit(options.bad)
    if good == bad:
        raise UsageError(f"--good and --bad are both {good.short}. Name an earlier one as --good.")
    line = history.line(good, bad)
    context.progress.stage("looking at the environment")
    measurer = _Measurer(context, options, history, Versions(context, options, repository))
    for flag, commit in (("--bad", bad), ("--good", good)):
        if isinstance(failure := measurer.version(commit), Failure):
            problem = f"The target does not run at {flag} {commit.short}"
            raise UsageError(f"{problem}: {failure.text()}")
    Search(history, measurer, options.limit).run(line)


def _first_that_tells(ends: Measurement, pair: Pair) -> Batch | None:
    """Return the quickest batch that tells the ends apart again, when it is played by itself."""
    for witness in ends.witnesses:
        if replace(ends, witness=witness).behaviour(pair).answer == "different":
            return witness
    return None


class _Measurer:
    def __init__(
        self, context: Context, options: Options, history: GitHistory, versions: Versions
    ) -> None:
        self._context, self._options, self._history = context, options, history
        self._versions, self._subject = versions, options.cases[0]
        self._prepared: dict[Commit, Version | Failure] = {}
        self._timed: dict[tuple[Commit, Commit], list[Series] | None] = {}
        self._pairs, self._left, self._expected_pairs = 0, "", 0
        self._witness: Batch | None = None

    def version(self, commit: Commit) -> Version | Failure:
        if commit not in self._prepared:
            self._context.stop_if_out_of_time()
            self._settle(commit, self._versions.prepare(commit))
        return self._prepared[commit]

    def runs(self, commit: Commit) -> bool:
        return isinstance(self.version(commit), Version)

    def compare(self, base: Commit, new: Commit) -> Pair | None:
        self._context.stop_if_out_of_time()
        self._context.progress.stage(f"{self._left}: {base.short} against {new.short}")
        one, other = self.version(base), self.version(new)
        if isinstance(one, Failure) or isinstance(other, Failure):
            return None
        self._pairs += 1
        seed = (self._options.seed + self._pairs * SEEDS_PER_PAIR) % 2**30
        is_ends = self._pairs == 1  # They can take long, so they show their own progress.
        context = self._context.unrecorded()
        context = replace(context, progress=self._context.progress) if is_ends else context
        measurement = Measurement(context, self._options, (one, other), seed, self._witness)
        try:
            pair = measurement.method(Pair(base, new, "unknown"))
            if is_ends:
                self._witness = _first_that_tells(measurement, pair)
                self._context.progress.expect(self._expected_pairs)
        except SideFailed as error:
            self._settle(base if error.case.side == "base" else new, error.failure)
            return None
        for commit, version, beside in ((base, one, other), (new, other, one)):
            if refusal := self._versions.refusal(version, beside):
                self._settle(commit, refusal)
                return None
        self._timed[base, new] = measurement.series
        self._context.add(PAIR, self._subject, pair, self._pairs, seed)
        self._context.progress.advance()
        return pair

    def narrowed(self, to: Range) -> None:
        self._left = f"{counted(to.commits, 'commit')} left"
        self._expected_pairs = self._expected_pairs or to.commits.bit_length() + 2
        self._context.add(RANGE, self._subject, to)

    def conclude(self, change: Change) -> None:
        parent, commit = change.range.good, change.range.bad
        base, new = self.version(parent), self.version(commit)
        if change.outcome != "culprit" or isinstance(base, Failure) or isinstance(new, Failure):
            self._context.add(CHANGE, self._subject, change)
            return
        changed = self._history.changed_files(parent, commit)
        files = [file for file in changed if file in (*base.files, *new.files)] or changed
        is_faster = bool(change.pair and (change.pair.ratio or 1) > 1)
        quick, slow = (new, base) if is_faster else (base, new)
        imports = sorted({*slow.discovery.installed} - {*quick.discovery.installed})
        self._context.add(CHANGE, self._subject, replace(change, files=files[:20], imports=imports))
        if timed := self._timed[parent, commit]:
            cause.find(self._context, timed[0], timed[1], self._options.seed, commit.id)

    def _settle(self, commit: Commit, version: Version | Failure) -> None:
        self._prepared[commit] = version
        if isinstance(version, Failure):
            self._context.add(SKIPPED, self._subject, version, key=commit)
