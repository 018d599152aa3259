"""OpenEnv environments in process: typed actions in, one object with `reward` and `done` out."""

import inspect
import random
import sys
import typing
from typing import Any

from envmeter.adapters.base.actions import Chooser, presampled
from envmeter.adapters.generic import GenericEnv
from envmeter.adapters.openenv import schema
from envmeter.errors import Unsupported

_ATTEMPTS = 100


class InProcess(GenericEnv):
    @classmethod
    def accepts(cls, env: Any) -> bool:
        interfaces = sys.modules.get("openenv.core.env_server.interfaces")
        return interfaces is not None and isinstance(env, interfaces.Environment)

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
