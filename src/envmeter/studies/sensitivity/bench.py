"""A worker with the environment in it, which is set up again whenever an experiment kills it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from envmeter.model.case import Case
from envmeter.model.codec import Json
from envmeter.runner.fleet import Fleet
from envmeter.runner.worker import Worker, WorkerFailed
from envmeter.studies.sensitivity.experiment import Design
from envmeter.studies.sensitivity.probe import Experimenter

P = ParamSpec("P")
R = TypeVar("R")


class Bench:
    def __init__(self, fleet: Fleet, case: Case, index: int) -> None:
        self._fleet, self._case, self._index = fleet, case, index
        self._worker: Worker | None = None
        self._arrangement: tuple[Design, Json, bool] | None = None
        self.timeout = fleet.timeout

    def open(self) -> Worker:
        if self._worker is None:
            worker = self._fleet.launch(self._case)
            try:
                self.offerings = worker.call(Experimenter.build, self._index)
                if self._arrangement:
                    worker.call(Experimenter.arrange, *self._arrangement)
            except WorkerFailed:
                self._fleet.dismiss(worker)
                raise
            self._worker = worker
        return self._worker

    def arrange(self, design: Design, task: Json, need_menu: bool) -> list[str]:
        self._arrangement = design, task, need_menu
        return self.call(Experimenter.arrange, design, task, need_menu)

    def call(self, method: Callable[Concatenate[Any, P], R], *args: P.args, **kw: P.kwargs) -> R:
        worker = self.open()
        worker.timeout = self.timeout
        try:
            return worker.call(method, *args, **kw)
        except WorkerFailed as error:
            if error.failure.cause in ("died", "timeout"):
                self.discard()
            raise

    def discard(self, *, gently: bool = False) -> None:
        if self._worker:
            self._fleet.dismiss(self._worker, gently=gently)
            self._worker = None

    def close(self) -> None:
        if self._worker:
            with suppress(WorkerFailed):
                self.call(Experimenter.close)
        self.discard(gently=True)
