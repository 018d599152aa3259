"""What the adapters for OpenEnv share: the loop, and random actions from schemas and tools."""

import random
from abc import abstractmethod
from functools import cached_property
from typing import Any

from envmeter.adapters.base import NO_TASK, Chooser, Counts, Outcome, Task, presampled, stream
from envmeter.adapters.base.replies import counted, error_in
from envmeter.adapters.base.text_actions import text_of, with_text
from envmeter.adapters.generic import GenericEnv
from envmeter.adapters.openenv import schema
from envmeter.errors import Unsupported
from envmeter.model import Json


class OpenEnv(GenericEnv):
    awaitable = True
    _tools: dict[str, Json] | None = None
    """The schema of each tool's arguments, by its name."""

    @cached_property
    @abstractmethod
    def has_tools(self) -> bool: ...

    @abstractmethod
    def typed(self, action: dict[str, Json]) -> Any:
        """Make the action that `step` takes. Raises ValueError if it is not valid."""

    @abstractmethod
    def from_schema(self, rng: random.Random) -> Any:
        """Make a random action, for an environment that has no tools."""

    def begin(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        if self._tools is None and self.has_tools:  # Listing is a step, so it gets its own episode.
            super().begin(seed, task)
            self._tools = self._list_tools()
        return super().begin(seed, task)

    def advance(self, calls: int) -> Counts:
        step, observation, errorless = self.env.step, self._observation, None
        lengths, errors, began = [], [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, None), calls), 1):
            observation = step(action)
            if type(observation) is not errorless:  # Pydantic is slow to say that it has none.
                if not hasattr(observation, "error"):
                    errorless = type(observation)
                elif error := error_in(observation):
                    errors.append(error)
            if observation.done:
                observation = self.env.reset()
                lengths.append(call - began)
                began = call
        self._observation, self._length = observation, calls - began
        return counted(calls, len(lengths), lengths, errors)

    def random_actions(self, seed: int) -> Chooser:
        rng = random.Random(seed)
        self.note = schema.NOTE
        return presampled(lambda: self.random_action(rng))

    def random_action(self, rng: random.Random) -> Any:
        if not self._tools:
            return self.from_schema(rng)
        name, arguments = rng.choice(list(self._tools.items()))
        call = {"tool_name": name, "arguments": schema.generate(arguments, rng)}
        return self.typed({"type": "call_tool", **call})

    def action_from(self, logged: Json) -> Any:
        if isinstance(logged, dict):
            return self.typed(logged)
        if not isinstance(logged, str) or text_of(example := self._example) is None:
            raise Unsupported("its actions are not plain text: log each as a JSON object")
        return with_text(example, logged)

    @cached_property
    def _example(self) -> Any:
        return self.random_action(random.Random(0))

    def _list_tools(self) -> dict[str, Json]:
        listed = getattr(self.env.step(self.typed({"type": "list_tools"})), "tools", None) or ()
        return {tool["name"]: tool["input_schema"] for tool in map(dict, listed)}
