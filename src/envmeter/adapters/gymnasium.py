"""Single Gymnasium environments, and any object that follows their API."""

from typing import Any

from envmeter.adapters import layers, torch
from envmeter.adapters.actions import Chooser, Sampler, presampled
from envmeter.adapters.protocol import Adapter, Counts, Outcome, Player, Work


class GymnasiumEnv(Adapter):
    _length = 0

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return all(hasattr(env, name) for name in ("reset", "step", "action_space"))

    def confirm(self) -> str | None:
        result = self.env.reset()
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            return "gym"
        self._observation, self._info = result
        return "gym" if len(self.env.step(self.random_actions(0)(*result))) == 4 else None

    def reset(self, seed: int | None = None) -> None:
        self._observation, self._info = self.begin(seed)
        self._length = 0
        self.synchronise()

    def begin(self, seed: int | None) -> tuple[Any, Any]:
        observation, info = self.env.reset(seed=seed)
        return observation, info

    def transition(self, action: Any) -> Outcome:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return Outcome(observation, reward, bool(terminated), bool(truncated), info)

    def advance(self, calls: int) -> Counts:
        step, reset, choose = self.env.step, self.env.reset, self.choose
        observation, info = self._observation, self._info
        lengths, began = [], -self._length
        for call in range(1, calls + 1):
            observation, _, terminated, truncated, info = step(choose(observation, info))
            if terminated or truncated:
                observation, info = reset()
                lengths.append(call - began)
                began = call
        self._observation, self._info, self._length = observation, info, calls - began
        self.synchronise()
        return Counts(calls, len(lengths), lengths)

    def random_actions(self, seed: int) -> Chooser:
        sampler = Sampler(self.env.action_space, seed)
        convert = torch.actions_like(self._observation)
        mask = layers.find_mask(self.env, self._observation, self._info)
        if mask is None:
            return presampled(lambda: convert(sampler.any()))
        self.masked = True
        return lambda observation, info: convert(sampler.legal(mask(observation, info)))

    def describe(self) -> Work:
        return layers.describe(self.env)

    def player(self) -> Player:
        return SpacePlayer(self)


class SpacePlayer(Player):
    """Plays an environment that has a Gym-style action space."""

    def __init__(self, adapter: GymnasiumEnv) -> None:
        self._adapter = adapter
        self._sampler = Sampler(adapter.env.action_space, 0)

    def start(self, seed: int) -> Outcome:
        self._sampler.seed(seed)
        observation, info = self._adapter.begin(seed)
        self._mask = layers.find_mask(self._adapter.env, observation, info)
        self._convert = torch.actions_like(observation)
        self._last = Outcome(observation, info=info)
        return self._last

    def sample(self) -> Any:
        mask = self._mask(self._last.observation, self._last.info) if self._mask else None
        return self._sampler.legal(mask)

    def apply(self, action: Any) -> Outcome:
        self._last = self._adapter.transition(self._convert(action))
        return self._last
