"""A worker with the environment in it."""

from typing import Any

from envmeter.model.case import Case
from envmeter.model.codec import Json
from envmeter.runner import restarting_worker
from envmeter.runner.calls import WorkerHandle
from envmeter.runner.local_host import Host
from envmeter.studies.sensitivity.experiment import Design
from envmeter.studies.sensitivity.probe import SensitivityProbe


class Bench(restarting_worker.Bench):
    def __init__(self, host: Host[Any], case: Case, index: int) -> None:
        super().__init__(host, case)
        self._index = index
        self._arrangement: tuple[Design, Json, bool] | None = None

    def equip(self, worker: WorkerHandle) -> None:
        self.offerings = worker.call(SensitivityProbe.build, self._index)
        if self._arrangement:
            worker.call(SensitivityProbe.arrange, *self._arrangement)

    def arrange(self, design: Design, task: Json, need_menu: bool) -> list[str]:
        self._arrangement = design, task, need_menu
        return self.call(SensitivityProbe.arrange, design, task, need_menu)
