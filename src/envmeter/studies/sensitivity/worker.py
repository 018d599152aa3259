"""The parent's handle on a sensitivity worker, which it sets up again after a crash."""

from typing import Any

from envmeter.engine.tasks.options import ALL
from envmeter.model import Case, Json
from envmeter.runner.calls import WorkerHandle
from envmeter.runner.local_host import Host
from envmeter.runner.restarting_worker import RestartingWorker
from envmeter.studies.sensitivity.options import Options
from envmeter.studies.sensitivity.probe import SensitivityProbe
from envmeter.studies.sensitivity.trials import Design

MOST_EXPECTED = 10


class SensitivityWorker(RestartingWorker):
    def __init__(self, host: Host[Any], case: Case, index: int, options: Options) -> None:
        super().__init__(host, case)
        self._index, self._options = index, options
        self.design: tuple[Design, Json] | None = None
        """The design, and the task for its first reset."""

    def prepare(self, worker: WorkerHandle) -> None:
        options = self._options
        wants_all = options.mode == "tasks" and options.tasks in (None, (ALL,)) and not self._index
        named = [options.task, *(options.tasks or ())][:MOST_EXPECTED]
        build = SensitivityProbe.build
        by_seed = options.mode == "tasks" or options.task is not None
        self.target = worker.call(build, self._index, options.reward, wants_all, named, by_seed)
        if self.design:
            worker.call(SensitivityProbe.configure, *self.design, self._options.mode == "actions")

    def configure(self, design: Design, task: Json) -> list[str]:
        """Set the design, and return the actions' names."""
        self.design = design, task
        return self.call(SensitivityProbe.configure, design, task, self._options.mode == "actions")
