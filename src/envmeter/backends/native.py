"""The `native` backend: the target itself if it is a vector, or else its library's vector form."""

from envmeter.adapters.base import Adapter
from envmeter.backends.base import Backend, Sizing
from envmeter.model import BackendSetup, Case
from envmeter.targets import Source


class Native(Backend):
    own_code = True

    def __init__(self, source: Source, case: Case) -> None:
        super().__init__(source, case)
        if case.setup.vector_form:
            self.source, self.adapter = source.native(), None

    @classmethod
    def default_envs(cls, sizing: Sizing) -> list[int]:
        return [sizing.batch, 1024] if sizing.cheap_step else [sizing.batch]

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        if not closed.vector:
            self.source.native()  # Raises if the target has no vector form.
        return BackendSetup(vector_form=not closed.vector)
