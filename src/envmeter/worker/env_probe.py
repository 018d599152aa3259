"""The base of the probes that build environments: it loads the target, builds it and closes it."""

from contextlib import suppress
from dataclasses import replace

from envmeter.adapters.base import Adapter, lasting_state, masks
from envmeter.adapters.generic import GenericEnv
from envmeter.adapters.registry import BY_SHAPE, adapt, check_step_signature, detect, unknown_api
from envmeter.backends.registry import BACKENDS
from envmeter.errors import Unsupported
from envmeter.model import Case, scratch
from envmeter.play.batches import plays_batches
from envmeter.play.first_row import FirstRowPlayer
from envmeter.play.loading import load_actor
from envmeter.play.loop import EpisodeLoop
from envmeter.targets import Instance, reset_arguments
from envmeter.targets.resolve import resolve
from envmeter.worker.channel import Channel
from envmeter.worker.probe import Probe


class EnvProbe(Probe):
    needs_no_actions = False
    """Whether the probe can play an environment whose actions are unknown."""
    holds_wrappers_still = False
    """Whether it compares plays of one instance, which wrappers' lasting state would set apart."""

    def __init__(self, case: Case, channel: Channel) -> None:
        super().__init__(case, channel)
        self.adapters: list[Adapter] = []
        self.held_still: list[str] = []

    def load(self) -> None:
        """Import the target and the user's functions, so that a wrong address shows at once."""
        self.channel.enter("python_imports")
        self.source = resolve(self.case.target)
        self.source.heartbeat = self.channel.heartbeat
        self.backend = BACKENDS[self.case.backend](self.source, self.case)
        self.actor = load_actor(self.case.play, self.channel.heartbeat)

    def use_policy(self, file: str) -> None:
        """Let a searched policy play, in the loops that are made from now on."""
        self.actor = load_actor(replace(self.case.play, policy=file))

    def add_instance(self, instance: Instance) -> Adapter:
        self.channel.enter("env_creation")
        self.adapters.append(adapter := self.backend.build(instance))
        if self.holds_wrappers_still:
            self.held_still = lasting_state.hold_still(adapter.env)
        if adapter.batches_itself:
            adapter.share_compilation(scratch() / "compiled")
        return adapter

    def episode_loop(self, adapter: Adapter) -> EpisodeLoop:
        """Return a loop in which the case's actor plays this instance."""
        ignored = self.case.play.ignore
        return EpisodeLoop(adapter, self.actor, self.channel.heartbeat, ignored=ignored)

    def one_row_loop(self, adapter: Adapter) -> EpisodeLoop:
        """Return a loop that takes single actions: in a vector, those of the first row."""
        if not plays_batches(adapter):
            return self.episode_loop(adapter)
        if self.case.play.episode:
            raise Unsupported("a script calls a vector's own functions: name a single environment")
        return EpisodeLoop(adapter, self.actor, self.channel.heartbeat, open_player=FirstRowPlayer)

    def identified(self) -> tuple[str, Adapter]:
        """Return the name of the first instance's API, and its adapter for that."""
        adapter = self.adapters[0]
        name = self.case.target.adapter or self.source.adapter
        if name is None:
            name = detect(adapter.env)
            needs_actions = not (self.case.play.is_given or self.needs_no_actions)
            if name == "opaque" and needs_actions and not _lists_legal_actions(adapter):
                raise unknown_api(adapter.env)
            if name in BY_SHAPE and not self.case.play.episode:
                check_step_signature(adapter.env)
            self.channel.enter("first_reset")
            can_reset = not (self.case.play.episode or reset_arguments.required_by(adapter.env))
            if can_reset and (better := adapter.confirm()):
                name, self.adapters[0] = better, adapt(adapter.env, better)
        self.backend.adapter = name
        return name, self.adapters[0]

    def close(self) -> None:
        self.channel.enter("close")
        for adapter in self.adapters:
            adapter.close()
            self.channel.heartbeat()


def _lists_legal_actions(adapter: Adapter) -> bool:
    """Return whether an object without spaces says after a reset which actions it takes."""
    with suppress(Exception):
        if isinstance(adapter, GenericEnv):
            first = adapter.begin(0)
            return masks.listed(adapter, first.observation, first.info) is not None
    return False
