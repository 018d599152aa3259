"""The base of the probes that build environments: it loads the target, builds it and closes it."""

from envmeter.adapters.base import Adapter
from envmeter.adapters.registry import BY_SHAPE, adapt, check_signatures, detect, unknown_api
from envmeter.backends.registry import BACKENDS
from envmeter.model import Case, scratch
from envmeter.targets import Instance, addresses
from envmeter.targets.resolve import resolve
from envmeter.worker.channel import Channel
from envmeter.worker.probe import Probe
from envmeter.worker.user_code import LoggedEpisodes, waited_for


class EnvProbe(Probe):
    needs_no_actions = False
    """Whether the probe can play an environment whose actions are unknown."""

    def __init__(self, case: Case, channel: Channel) -> None:
        super().__init__(case, channel)
        self.adapters: list[Adapter] = []

    def load(self) -> None:
        """Import the target and the user's functions, so that a wrong address shows at once."""
        self.channel.enter("python_imports")
        self.source, play = resolve(self.case.target), self.case.play
        self.backend = BACKENDS[self.case.backend](self.source, self.case)
        self.script = addresses.load(play.episode, "--episode") if play.episode else None
        if play.trajectories:
            self.script = LoggedEpisodes(play.trajectories)
        self.policy = waited_for(addresses.load(play.policy, "--policy")) if play.policy else None
        if play.actions:
            addresses.load(play.actions, "--actions", or_data=True)

    def add_instance(self, instance: Instance) -> Adapter:
        self.channel.enter("env_creation")
        self.adapters.append(adapter := self.backend.build(instance))
        if adapter.batches_itself:
            adapter.share_compilation(scratch() / "compiled")
        return adapter

    def identified(self) -> tuple[str, Adapter]:
        """Return the name of the first instance's API, and its adapter for that."""
        adapter = self.adapters[0]
        name = self.case.target.adapter or self.source.adapter
        if name is None:
            name = detect(adapter.env)
            if name == "opaque" and not (self.case.play.is_given or self.needs_no_actions):
                raise unknown_api(adapter.env)
            if name in BY_SHAPE and not self.case.play.episode:
                check_signatures(adapter.env)
            self.channel.enter("first_reset")
            if not self.case.play.episode and (better := adapter.confirm()):
                name, self.adapters[0] = better, adapt(adapter.env, better)
        self.backend.adapter = name
        return name, self.adapters[0]

    def close(self) -> None:
        self.channel.enter("close")
        for adapter in self.adapters:
            adapter.close()
            self.channel.heartbeat()
