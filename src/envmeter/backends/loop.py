"""The `loop` backend: one environment in a plain loop, which is the baseline of the others."""

from envmeter.adapters.base import Adapter
from envmeter.backends.base import Backend
from envmeter.errors import Unsupported
from envmeter.model import BackendSetup


class Loop(Backend):
    takes_envs = False

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        if closed.size > 1:
            reason = f"the target is a vector of {closed.size}, and takes no num_envs parameter"
            raise Unsupported(reason)
        return BackendSetup()

    def code(self) -> str:
        return self.source.program(1) or self.with_imports(f"env = {self.expression()}")
