"""The actor for `--model`: a language model behind a chat endpoint."""

from typing import Any
from weakref import WeakKeyDictionary

from envmeter.adapters.base import Adapter, Chooser, Counts, replies
from envmeter.errors import Unsupported
from envmeter.play.actors import Actor, UsersActor
from envmeter.play.batches import plays_batches
from envmeter.play.chat import Chat
from envmeter.play.conversation import Conversation
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop

_SINGLE_ONLY = "a model holds one conversation with a single environment, and this is a vector"


class ModelActor(UsersActor):
    makes_up_actions = takes_time = True

    def __init__(self, chat: Chat, at_random: Actor) -> None:
        super().__init__(at_random)
        self._chat = chat
        self._conversations: WeakKeyDictionary[EpisodeLoop, Conversation] = WeakKeyDictionary()

    def choose(self, loop: EpisodeLoop) -> Any:
        if loop.batcher:
            raise Unsupported(_SINGLE_ONLY)
        if loop.last.step == 0 or loop not in self._conversations:
            self._conversations[loop] = Conversation(self._chat)
        return self._conversations[loop].next_action(loop)

    def driver(self, adapter: Adapter) -> Adapter:
        if plays_batches(adapter):
            raise Unsupported(_SINGLE_ONLY)
        return _Driver(EpisodeLoop(adapter, self))

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        assert isinstance(adapter, _Driver)
        if not adapter.loop.resets:  # A conversation begins at a reset that its loop has seen.
            adapter.reset(seed)
        return lambda observation, info: self.choose(adapter.loop)


class _Driver(Adapter):
    """Times play in the episode loop, whose own cost is nothing beside a model's."""

    def __init__(self, loop: EpisodeLoop) -> None:
        super().__init__(loop.adapter.env)
        self.loop, self.reseeds, self.unseen = loop, loop.adapter.reseeds, loop.adapter.unseen

    def reset(self, seed: int | None = None) -> None:
        needs_seed = seed is None and not self.reseeds
        self.loop.reset(Episode(self.loop.resets if needs_seed else seed))

    def advance(self, calls: int) -> Counts:
        lengths, errors = [], []
        for _ in range(calls):
            (timestep,) = self.loop.steps([self.choose(None, None)])
            if error := replies.error_in(replies.understood(timestep.outcome)):
                errors.append(error)
            if timestep.outcome.ended:
                lengths.append(timestep.step)
                self.reset()
        return replies.counted(calls, len(lengths), lengths, errors)

    def close(self) -> None:
        self.loop.adapter.close()
