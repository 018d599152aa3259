"""Keeps and renews the warm parents: processes with libraries imported, that fork workers."""

import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import MEMORY_SHARE, Discoveries
from envmeter.engine.timing import probe
from envmeter.model import Case, Target
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.fork_parent import ForkParent
from envmeter.runner.local_worker import LocalWorker
from envmeter.worker.forking import ForkProbe, Preload

MOST_AT_ONCE = 4


class _Kind(NamedTuple):
    """An interpreter and an extra library. Cases that agree in both can share a parent."""

    python: str | None
    library: str | None


class EarlyImport(NamedTuple):
    """A process that imports a slow library during discovery, and then becomes its parent."""

    kind: _Kind
    worker: LocalWorker
    is_forkable: Callable[[], bool]

    @staticmethod
    def start(context: Context, library: str) -> "EarlyImport":
        worker = context.host.launch(Case(Target("")))
        wait = worker.send(ForkProbe.preload, Preload((probe.__name__, library), (), ()))
        return EarlyImport(_Kind(None, library), worker, wait)


class Parents:
    """The parent processes that workers are forked from, renewed between rounds.

    Forks of one parent share its memory layout and hash seed, and so some of its random variation
    in speed. That pairs the cases of a round. But only a new parent in each round lets that
    variation average out, and puts it into the intervals.
    """

    def __init__(
        self, context: Context, discoveries: Discoveries, early: EarlyImport | None = None
    ) -> None:
        self._context, self._discoveries, self._early = context, discoveries, early
        self._current: dict[_Kind, ForkParent] = {}
        self._spare: dict[_Kind, list[ForkParent]] = {}
        self._unsafe: set[_Kind] = set()
        # Parents start several at once, one on each core, if there is memory for that.
        largest_mb = max(max(discovery.process_mb for discovery in discoveries.values()), 1.0)
        room = int(MEMORY_SHARE * context.machine.available_mb / (8 * largest_mb))
        self._at_once = min(context.cores, MOST_AT_ONCE, room)

    def __enter__(self) -> "Parents":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:  # After an error, the host kills all its workers.
            self._stop([*self._current.values(), *chain.from_iterable(self._spare.values())])

    def of(self, case: Case) -> ForkParent | None:
        """Return the parent to fork this case's workers from, or None if they must be spawned."""
        parent = None if BACKENDS[case.backend].remote else self._current.get(_kind(case))
        return None if parent is None or parent.failure else parent

    def retire(self) -> None:
        """Stop the parents that have served their round."""
        self._stop([self._current.pop(k) for k in list(self._current) if self._is_renewed(k)])

    def prepare(self, cases: list[Case], most_rounds: int) -> None:
        """Start the parents that these cases lack, for the first of at most `most_rounds`."""
        local = (case for case in cases if not BACKENDS[case.backend].remote)
        kinds = list(filter(self._may_fork, dict.fromkeys(map(_kind, local))))
        needed = [kind for kind in kinds if kind not in self._current]
        if self._early and self._early.kind not in needed:
            self._context.host.stop(self._early.worker)
        needed.sort(key=lambda kind: kind.library is None)  # The slowest to start go first.
        wanted = []
        for kind in needed:
            if self._spare.get(kind):
                continue
            ahead = most_rounds if self._is_renewed(kind) else 1
            wanted += [kind] * min(self._at_once, ahead)
        started = self._context.host.map(self._start, wanted, at_once=self._context.cores)
        self._early = None
        for kind, parent in zip(wanted, started, strict=True):
            if parent:
                self._spare.setdefault(kind, []).append(parent)
        self._current |= {kind: spare.pop() for kind in needed if (spare := self._spare.get(kind))}

    def _is_renewed(self, kind: _Kind) -> bool:
        """In a sweep, a parent with EnvPool serves all rounds. Importing EnvPool takes longer than
        a round, and it does its work in threads and memory that each fork makes for itself."""
        return kind.library is None or len(self._discoveries) > 1

    def _may_fork(self, kind: _Kind) -> bool:
        discoveries = self._discoveries.values()
        known = all(
            discovery.preload and not discovery.identity.exclusive for discovery in discoveries
        )
        return known and sys.platform == "linux" and kind not in self._unsafe

    def _start(self, kind: _Kind) -> ForkParent | None:
        """Start a parent. If that fails or forking is unsafe, return None and never try again."""
        host = self._context.host
        early = self._early if self._early and self._early.kind == kind else None
        worker = early.worker if early else host.launch(Case(Target("", python=kind.python)))
        with suppress(WorkerFailed):
            is_forkable = early is None or early.is_forkable()
            if is_forkable and worker.call(ForkProbe.preload, self._preload(kind)):
                return ForkParent(worker, host.folder)
        host.stop(worker)
        self._unsafe.add(kind)
        return None

    def _preload(self, kind: _Kind) -> Preload:
        """List what a parent imports: only libraries common to all sides, so none is slowed."""
        first, *others = sides = [
            discovery.preload for discovery in self._discoveries.values() if discovery.preload
        ]
        common = set(first.libraries).intersection(*(side.libraries for side in others))
        libraries = [name for name in first.libraries if name in common]
        return Preload(
            (*libraries, probe.__name__, *filter(None, [kind.library])),
            tuple(name for side in sides for name in side.own_modules),
            tuple(name for side in sides for name in side.variables),
        )

    def _stop(self, parents: list[ForkParent]) -> None:
        for parent in parents:
            parent.close()
            self._context.host.stop(parent.worker)


def _kind(case: Case) -> _Kind:
    return _Kind(case.target.python, BACKENDS[case.backend].library)
