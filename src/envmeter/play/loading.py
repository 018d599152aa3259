"""Makes the actor that the options for who plays name."""

from collections.abc import Callable
from pathlib import Path

from envmeter.model import Play
from envmeter.play.actors import Actor, DelayedActor, ListActor, PolicyActor, RandomActor
from envmeter.play.episode_actors import LogActor, ScriptActor
from envmeter.play.scripts import waited_for
from envmeter.targets import addresses


def load_actor(play: Play, heartbeat: Callable[[], None] = lambda: None) -> Actor:
    """Import the user's functions, or read their log, so that a wrong address shows at once."""
    at_random: Actor = RandomActor()
    if play.actions:
        at_random = ListActor(addresses.load(play.actions, "--actions", or_data=True))
    if play.episode:
        return ScriptActor(addresses.load(play.episode, "--episode"), at_random)
    if play.trajectories:
        return LogActor(play.trajectories, at_random)
    if play.model:  # Imported late, since `startup` times an environment's own import of `http`.
        from envmeter.play.chat import Chat
        from envmeter.play.model_actor import ModelActor

        return ModelActor(Chat(play.model, heartbeat), at_random)
    if play.policy_file:
        from envmeter.play.search.policy import PolicyFile, SearchedActor

        return SearchedActor(PolicyFile.read(Path(play.policy_file)), at_random)
    if play.policy:
        return PolicyActor(waited_for(addresses.load(play.policy, "--policy")), at_random)
    return at_random if play.policy_ms is None else DelayedActor(play.policy_ms / 1000)
