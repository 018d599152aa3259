"""OpenEnv environments in process: typed actions in, one object with `reward` and `done` out."""

import inspect
import random
import sys
import typing
from typing import Any

from envmeter.adapters import schema
from envmeter.adapters.actions import Chooser, presampled
from envmeter.adapters.protocol import Adapter, Counts, Outcome, Player
from envmeter.errors import Unsupported

_ATTEMPTS = 100


class InProcess(Adapter):
    @classmethod
    def accepts(cls, env: Any) -> bool:
        interfaces = sys.modules.get("openenv.core.env_server.interfaces")
        return interfaces is not None and isinstance(env, interfaces.Environment)

    def reset(self, seed: int | None = None) -> None:
        self._observation, self._length = self.begin(seed), 0

    def begin(self, seed: int | None) -> Any:
        parameters = inspect.signature(self.env.reset).parameters.values()
        seedable = any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)
        return self.env.reset(seed=seed) if seedable and seed is not None else self.env.reset()

    def advance(self, calls: int) -> Counts:
        step, choose, observation = self.env.step, self.choose, self._observation
        lengths, began = [], -self._length
        for call in range(1, calls + 1):
            observation = step(choose(observation, None))
            if observation.done:
                observation = self.env.reset()
                lengths.append(call - began)
                began = call
        self._observation, self._length = observation, calls - began
        return Counts(calls, len(lengths), lengths)

    def random_actions(self, seed: int) -> Chooser:
        rng = random.Random(seed)
        self.note = schema.NOTE
        return presampled(lambda: self.random_action(rng))

    def random_action(self, rng: random.Random) -> Any:
        """The model's own validators can ask for more than its schema shows, so try a few."""
        if not hasattr(self, "_model"):
            self._model = _action_model(self.env)
            self._schema = self._model.model_json_schema()
        for _ in range(_ATTEMPTS):
            try:
                return self._model.model_validate(schema.generate(self._schema, rng))
            except ValueError:
                continue
        raise Unsupported(f"no random {self._model.__name__} is valid: pass --episode")

    def player(self) -> Player:
        return _Player(self)


class _Player(Player):
    def __init__(self, adapter: InProcess) -> None:
        self._adapter = adapter

    def start(self, seed: int) -> Outcome:
        self._rng = random.Random(seed)
        return Outcome(self._adapter.begin(seed))

    def sample(self) -> Any:
        return self._adapter.random_action(self._rng)

    def apply(self, action: Any) -> Outcome:
        result = self._adapter.env.step(action)
        info = getattr(result, "metadata", None)
        return Outcome(result, result.reward or 0.0, bool(result.done), info=info)


def _action_model(env: Any) -> Any:
    """From the type of `step`'s action, or else from `Environment[Action, ...]`."""
    first = next(iter(inspect.signature(env.step).parameters), "")
    candidates: list[Any]
    try:
        candidates = [typing.get_type_hints(env.step).get(first)]
    except NameError:
        candidates = []
    for base in getattr(type(env), "__orig_bases__", ()):
        candidates += typing.get_args(base)[:1]
    for model in candidates:
        if hasattr(model, "model_json_schema") and model.__name__ != "Action":
            return model
    raise Unsupported("the type of the action is unknown: annotate it in step, or pass --episode")
