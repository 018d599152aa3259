"""A host whose workers are objects in this process, for tests of logic that need no isolation."""

import json
from importlib import import_module
from pathlib import Path

from envmeter.engine.context import Context
from envmeter.model import Header, Machine, encode
from envmeter.model.recorder import Recorder
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.progress import NoProgress
from envmeter.worker import failures, server


class Worker(WorkerHandle):
    def __init__(self, case, parent=None):
        self.case, self.probe = case, None

    def post(self, request):
        self.request = json.loads(json.dumps(request))

    def receive(self):
        module, name = self.request["probe"]
        if not isinstance(self.probe, kind := getattr(import_module(module), name)):
            self.probe = kind(self.case, self)
        try:
            return encode(server.dispatch(self.probe, self.request))
        except Exception as error:
            raise WorkerFailed(failures.describe(error, "step")) from error

    def nothing(self, *_):
        """It also stands for its own channel."""

    pause = resume = enter = heartbeat = advance = nothing


class Host:
    launch, timeout = Worker, 60.0

    def __init__(self):
        self.folder = Path.cwd()

    def stop(self, worker):
        pass


def context():
    return Context(
        Host(), Recorder(Header(2, "test", "", {}, Machine()), saved=False), NoProgress()
    )
