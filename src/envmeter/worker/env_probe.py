"""The base of the probes that build environments: it loads the target, builds it and closes it."""

from envmeter.adapters.base import Adapter
from envmeter.backends.registry import BACKENDS
from envmeter.model import Case
from envmeter.targets import Instance, addresses
from envmeter.targets.resolve import resolve
from envmeter.worker.channel import Channel
from envmeter.worker.probe import Probe


class EnvProbe(Probe):
    def __init__(self, case: Case, channel: Channel) -> None:
        super().__init__(case, channel)
        self.adapters: list[Adapter] = []

    def load(self) -> None:
        """Import the target and the user's functions, so that a wrong address shows at once."""
        self.channel.enter("python_imports")
        self.source, play = resolve(self.case.target), self.case.play
        self.backend = BACKENDS[self.case.backend](self.source, self.case)
        self.script = addresses.load(play.episode, "--episode") if play.episode else None
        self.policy = addresses.load(play.policy, "--policy") if play.policy else None
        if play.actions:
            addresses.load(play.actions, "--actions", or_data=True)

    def add_instance(self, instance: Instance) -> Adapter:
        self.channel.enter("env_creation")
        self.adapters.append(adapter := self.backend.build(instance))
        return adapter

    def close(self) -> None:
        self.channel.enter("close")
        for adapter in self.adapters:
            adapter.close()
            self.channel.heartbeat()
