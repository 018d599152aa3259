"""The adapter for OpenEnv environments in this process, with random actions from their schema."""

import inspect
import random
import sys
import typing
from contextlib import suppress
from typing import Any

from envmeter.adapters.base import Chooser, presampled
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
        """Generate an action. Retry, since validators can demand more than the schema shows."""
        if not hasattr(self, "_model"):
            self._model = _action_model(self.env)
            self._schema = self._model.model_json_schema()
        for _ in range(_ATTEMPTS):
            with suppress(ValueError):
                return self._model.model_validate(schema.generate(self._schema, rng))
        raise Unsupported(f"no random {self._model.__name__} is valid: pass --episode")


def _action_model(env: Any) -> Any:
    """Find the action's Pydantic model in `step`'s annotation, or in `Environment[Action, ...]`."""
    first = next(iter(inspect.signature(env.step).parameters), "")
    candidates: list[Any] = []
    with suppress(NameError):
        candidates.append(typing.get_type_hints(env.step).get(first))
    for base in getattr(type(env), "__orig_bases__", ()):
        candidates += typing.get_args(base)[:1]
    for model in candidates:
        if hasattr(model, "model_json_schema") and model.__name__ != "Action":
            return model
    raise Unsupported("the type of the action is unknown: annotate it in step, or pass --episode")
