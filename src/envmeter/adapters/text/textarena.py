"""The adapter for TextArena's games, for one player or several, and those games as targets."""

import random
import re
import sys
from typing import Any

from envmeter.adapters.base import NO_TASK, Outcome, Task
from envmeter.adapters.base.replies import INVALID_MOVE
from envmeter.adapters.text.base import TextEnv, junk, refuse_if_it_goes_online
from envmeter.errors import Unsupported, UsageError, suggest
from envmeter.model import Json
from envmeter.targets import Instance, Source, call_code

MOST_PLAYERS = 16
_ASKED_PLAYERS = "_envmeter_players"
_MOVE = re.compile(r"\[(?!GAME\]|Player\b)[^\[\]\n]{1,40}\]")
_MOVES_LISTED = re.compile(r"(?:available|valid|legal) (?:moves|actions)", re.IGNORECASE)


class TextArena(TextEnv):
    """A step is one player's move. Only the last step has a reward: that player's result."""

    moves_are = "it played moves that the game's text shows in brackets"

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._players: int | None = getattr(env, _ASKED_PLAYERS, None)

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, sys.modules["textarena"].Env)

    def begin(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        _forget_messages(self.env)
        self._players = task.get("num_players") or self._players or self._fewest_players()
        self.env.reset(num_players=self._players, seed=seed)
        return Outcome(self._observe())

    def transition(self, action: Any) -> Outcome:
        state, mover = self.env.state, self._mover
        objections = getattr(state, "error_count", 0)
        done, info = self.env.step(action)
        invalid = getattr(state, "error_count", 0) > objections
        if invalid or (done and state.game_info[mover]["invalid_move"]):
            info = {**info, INVALID_MOVE: "the game called the move invalid"}
        if not done:
            return Outcome(self._observe(), info=info)
        rewards, _ = self.env.close()
        return Outcome("", (rewards or {}).get(mover, 0.0), True, info=info)

    def random_action(self, rng: random.Random) -> Any:
        last_list = _MOVES_LISTED.split(self._text)[-1]
        moves = _MOVE.findall(last_list) or _MOVE.findall(self._text)
        return rng.choice(moves) if moves else f"[{junk(rng)}]"

    def close(self) -> None:
        """Do nothing: TextArena's `close` ends an episode, and fails before the first one."""

    def _observe(self) -> str:
        self._mover, observation = self.env.get_observation()
        self._text = (
            observation
            if isinstance(observation, str)
            else "\n".join(message[1] for message in observation)
        )
        return self._text

    def _fewest_players(self) -> int:
        """Find the fewest players that `reset` accepts. Games do not state their number."""
        for count in range(1, MOST_PLAYERS + 1):
            try:
                self.env.reset(num_players=count)
            except (AssertionError, ValueError):
                continue
            return count
        raise Unsupported("no number of players suits it: give --env-arg num_players=N")


def _forget_messages(env: Any) -> None:
    """Clear the wrappers' messages. They survive a reset, as the library expects one game only."""
    while isinstance(env, sys.modules["textarena"].Wrapper):
        vars(env).get("full_observations", {}).clear()
        env = env.env


class Registered(Source):
    adapter = "textarena"
    setup = "import textarena"
    module = "textarena"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        from textarena.envs.registration import ENV_REGISTRY

        super().__init__(address.partition(":")[2], args)
        self._players = self.args.pop("num_players", None)
        if self.name not in ENV_REGISTRY:
            near = suggest(self.name, ENV_REGISTRY)
            raise UsageError(f"TextArena has no game {self.name!r}.{near}")
        refuse_if_it_goes_online(self.name, ENV_REGISTRY[self.name].entry_point)

    def make(self, instance: Instance) -> Any:
        env = sys.modules["textarena"].make(self.name, **self.args)
        setattr(env, _ASKED_PLAYERS, self._players)
        return env

    def code(self, envs: int, index: str = "0") -> str:
        return call_code("textarena.make", self.name, **self.args)
