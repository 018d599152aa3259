"""What the adapters for OpenEnv share: the loop, and random actions from schemas and tools."""

import random
from abc import abstractmethod
from contextlib import suppress
from functools import cached_property
from typing import Any

from envmeter.adapters.base import (
    NO_TASK,
    Chooser,
    Counts,
    Outcome,
    Task,
    masks,
    presampled,
    stream,
)
from envmeter.adapters.base.replies import LONGEST_ERROR, Refusal, counted, error_in
from envmeter.adapters.base.text_actions import text_of, with_text
from envmeter.adapters.generic import GenericEnv
from envmeter.adapters.openenv import destructive_tools, schema
from envmeter.errors import InvalidAction, Unsupported
from envmeter.model import Json

_ATTEMPTS = 100
_ACT = "act"


class OpenEnv(GenericEnv):
    awaitable = seeds_each_episode = True
    _tools: dict[str, Json] | None = None
    """The schema of each tool's arguments, by its name. Destructive tools are left out."""
    _descriptions: dict[str, str]
    _destructive: frozenset[str] = frozenset()

    @cached_property
    @abstractmethod
    def has_tools(self) -> bool: ...

    @cached_property
    def has_own_action(self) -> bool:
        """Whether it takes an action of its own besides calls of tools. Random play prefers it."""
        return False

    @abstractmethod
    def validated(self, action: dict[str, Json]) -> Any:
        """Make the action that `step` takes. Raises ValueError if it is not valid."""

    @cached_property
    @abstractmethod
    def action_schema(self) -> Json: ...

    @abstractmethod
    def mcp_tools(self) -> list[Any]:
        """List the tools as MCP does, with the annotations that OpenEnv's own list drops."""

    def listed_tools(self) -> list[Any]:
        """List the tools as an agent would, by a step."""
        reply = self.env.step(self.validated({"type": "list_tools"}))
        return list(getattr(reply, "tools", None) or ())

    def as_refusal(self, error: Exception) -> Refusal | None:
        """Return the error as a refusal, if it is how the environment turns an action down."""
        return (
            Refusal(one_line(error), may_be_crash=False) if isinstance(error, ValueError) else None
        )

    def transition(self, action: Any) -> Outcome:
        try:
            return super().transition(action)
        except Exception as error:
            return Outcome(None, info=self._refusal_or_raise(error))

    def typed(self, action: Any) -> Any:
        if type(action) not in (str, dict):
            return action
        try:
            return self.action_from(action)
        except ValueError as error:
            raise InvalidAction(f"{action!r:.80} is no valid action: {one_line(error)}") from None

    def begin(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        if self._tools is None and self.has_tools:  # Listing is a step, so it gets its own episode.
            super().begin(seed, task)
            self._tools = self._list_tools()
        return super().begin(seed, task)

    def advance(self, calls: int) -> Counts:
        step, observation, errorless = self.env.step, self._observation, None
        lengths, errors, began = [], [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, None), calls), 1):
            try:
                observation = step(action)
            except Exception as raised:
                errors.append(self._refusal_or_raise(raised).message)
                continue
            # Pydantic is slow to say that it has no such field, so each type is asked only once.
            if type(observation) is not errorless and not hasattr(observation, "error"):
                errorless = type(observation)
            may_have_error = type(observation) is not errorless or "error" in (
                getattr(observation, "metadata", None) or ()
            )
            if may_have_error and (error := error_in(observation)):
                errors.append(error)
            if observation.done:
                observation = self.env.reset(**self.seed_argument())
                lengths.append(call - began)
                began = call
        self._observation, self._length = observation, calls - began
        return counted(calls, len(lengths), lengths, errors)

    def random_actions(self, seed: int) -> Chooser:
        rng = random.Random(seed)
        if masks.listed(self, self._observation) is not None:
            return super().random_actions(seed)
        self.note = schema.NOTE
        return presampled(lambda: self.random_action(rng))

    def action_naming(self, move: Any, rng: random.Random) -> Any:
        if hasattr(move, "model_dump"):
            return move
        fields = None if self.has_tools else schema.holding(self.action_schema, move)
        with suppress(ValueError):
            if fields is not None:
                return self.validated(fields)
        return self.random_action(rng)

    def random_action(self, rng: random.Random) -> Any:
        destructive_tools.withheld.update(self._destructive)
        if self._destructive and not self._tools:
            raise Unsupported(
                "all its tools are marked as destructive, so none gets a made-up call: name them "
                "in --policy or --episode"
            )
        if self._tools and (self._destructive or not self.has_own_action):
            name, arguments = rng.choice(list(self._tools.items()))
            call = {"tool_name": name, "arguments": schema.generate(arguments, rng)}
            return self.validated({"type": "call_tool", **call})
        for _ in range(_ATTEMPTS):  # Validators can demand more than the schema shows.
            with suppress(ValueError):
                return self.validated(schema.generate(self.action_schema, rng))
        title = self.action_schema.get("title", "action")
        raise Unsupported(f"no random {title} is valid: pass --episode")

    def action_from(self, logged: Json) -> Any:
        if isinstance(logged, dict):
            return self.validated(logged)
        template, field = self._for_text(), self.answer_field
        if not isinstance(logged, str) or text_of(template) is None:
            raise Unsupported("its actions are not plain text: give each as an object or a dict")
        return self.validated(with_text(template, logged, field))

    def text_fields(self) -> list[str]:
        if not self._tools:
            with suppress(Unsupported):
                return [] if self._destructive else schema.text_fields_of(self.action_schema)
        tool = self._tools and self._for_text().get("tool_name")
        fields = schema.text_fields_of(self._tools[tool]) if self._tools and tool else []
        return [f"arguments.{name}" for name in fields]

    def tools(self) -> list[dict[str, Json]]:
        """Offer its tools. Without any, an action that is more than one text is a tool itself."""
        destructive_tools.withheld.update(self._destructive)
        if self._tools is not None:
            return [
                {"name": name, "description": self._descriptions[name], "parameters": parameters}
                for name, parameters in self._tools.items()
            ]
        fields = self.action_schema.get("properties", {}).keys() - {"metadata"}
        if len(fields) == 1 and self.text_fields():
            return []
        about = self.action_schema.get("description", "Take an action.")
        return [{"name": _ACT, "description": about, "parameters": self.action_schema}]

    def tool_action(self, name: str, arguments: dict[str, Json]) -> Any:
        offered = [tool["name"] for tool in self.tools()]
        if name not in offered or not isinstance(arguments, dict):
            raise ValueError(f"the tools are {', '.join(offered) or 'none'}; each takes an object")
        call = {"type": "call_tool", "tool_name": name, "arguments": arguments}
        return self.validated(arguments if self._tools is None else call)

    def _for_text(self) -> dict[str, Json]:
        """Return an action for plain text. Among tools, that goes to one that takes an answer."""
        if self.answer_field not in self._templates:
            self._templates[self.answer_field] = self._template()
        return self._templates[self.answer_field]

    @cached_property
    def _templates(self) -> dict[str | None, dict[str, Json]]:
        return {}

    def _template(self) -> dict[str, Json]:
        destructive_tools.withheld.update(self._destructive)
        field = self.answer_field and self.answer_field.removeprefix("arguments.")
        if not self._tools:
            return {} if self._destructive else schema.for_text(self.action_schema, field)
        made = {name: schema.for_text(arguments, field) for name, arguments in self._tools.items()}
        takers = [name for name in made if text_of(made[name]) is not None]
        named = [name for name in takers if "answer" in name or "submit" in name] or takers
        if len(named) != 1:
            return {}
        return {"type": "call_tool", "tool_name": named[0], "arguments": made[named[0]]}

    def _refusal_or_raise(self, error: Exception) -> Refusal:
        if self.actions_are_made_up and (refusal := self.as_refusal(error)):
            return refusal
        raise error

    def _list_tools(self) -> dict[str, Json]:
        listed = self.listed_tools()
        self._destructive = frozenset(destructive_tools.destructive([*listed, *self.mcp_tools()]))
        self._descriptions = {t["name"]: t.get("description") or "" for t in map(dict, listed)}
        schemas = {tool["name"]: tool["input_schema"] for tool in map(dict, listed)}
        return {name: schemas[name] for name in schemas if name not in self._destructive}


def one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:LONGEST_ERROR]


def split_name(split: Any) -> str:
    """Name a split of the task API, which may be a string, a dict or a model."""
    return str(split if isinstance(split, str) else dict(split)["name"])
