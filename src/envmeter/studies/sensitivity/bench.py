"""A worker with the environment in it."""

from typing import Any

from envmeter.model.case import Case
from envmeter.model.codec import Json
from envmeter.runner.calls import Handle
from envmeter.runner.fleet import Host
from envmeter.studies import bench
from envmeter.studies.sensitivity.experiment import Design
from envmeter.studies.sensitivity.probe import Experimenter


class Bench(bench.Bench):
    def __init__(self, host: Host[Any], case: Case, index: int) -> None:
        super().__init__(host, case)
        self._index = index
        self._arrangement: tuple[Design, Json, bool] | None = None

    def equip(self, worker: Handle) -> None:
        self.offerings = worker.call(Experimenter.build, self._index)
        if self._arrangement:
            worker.call(Experimenter.arrange, *self._arrangement)

    def arrange(self, design: Design, task: Json, need_menu: bool) -> list[str]:
        self._arrangement = design, task, need_menu
        return self.call(Experimenter.arrange, design, task, need_menu)
