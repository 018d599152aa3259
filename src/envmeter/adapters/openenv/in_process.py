"""The adapter for OpenEnv environments in this process, which it calls as their server would."""

import sys
import typing
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from envmeter.adapters.base import event_loop
from envmeter.adapters.openenv.base import OpenEnv, split_name
from envmeter.errors import Unsupported
from envmeter.model import Json
from envmeter.targets.signatures import declared_type, signature_of

_PACKAGE = "openenv.core.env_server"
_TOOL_ACTIONS = {"list_tools": "ListToolsAction", "call_tool": "CallToolAction"}


class InProcess(OpenEnv):
    def __init__(self, env: Any) -> None:
        self._inner_env = inner = event_loop.unblocked(env)
        base = sys.modules[f"{_PACKAGE}.interfaces"].Environment
        overridden = {
            name: method
            for name in ("reset", "step")
            if (method := getattr(inner, f"{name}_async", None))
            and getattr(method, "__func__", None) is not getattr(base, f"{name}_async")
        }
        super().__init__(event_loop.blocking(env, overridden))
        is_new = not isinstance(env, event_loop.Blocking)
        if is_new and overridden.keys() == {"step"} and _only_tools_are_async(inner):
            plain = partial(inner._step_impl, timeout_s=None)  # As its `step_async` calls it.
            event_loop.with_plain_step(self.env, plain, _is_for_a_tool)
        self._session = event_loop.run(_open_session(inner)) if is_new and self.has_tools else None

    @classmethod
    def accepts(cls, env: Any) -> bool:
        interfaces = sys.modules.get(f"{_PACKAGE}.interfaces")
        inner = event_loop.unblocked(env)
        return interfaces is not None and isinstance(inner, interfaces.Environment)

    @cached_property
    def has_tools(self) -> bool:
        return callable(getattr(self._inner_env, "mcp_session", None))

    @cached_property
    def has_own_action(self) -> bool:
        with suppress(Unsupported):
            return not self._model.__module__.startswith(_PACKAGE)
        return False

    def validated(self, action: dict[str, Json]) -> Any:
        if self.has_tools and (name := _TOOL_ACTIONS.get(action.get("type", ""))):
            return getattr(sys.modules[f"{_PACKAGE}.mcp_types"], name).model_validate(action)
        return self._model.model_validate(action)

    def mcp_tools(self) -> list[Any]:
        tools: list[Any] = event_loop.run(_list_tools(self._inner_env))
        return tools

    def split_sizes(self) -> dict[str, int]:
        env = self._inner_env
        if not (hasattr(env, "list_splits") and hasattr(env, "num_tasks")):
            return {}
        splits = [split_name(split) for split in event_loop.call(env.list_splits)]
        return {split: event_loop.call(env.num_tasks, split) for split in splits}

    def close(self) -> None:
        if self._session:
            event_loop.run(_cancel(self._session))
        super().close()

    @cached_property
    def _model(self) -> Any:
        return _action_model(self._inner_env)

    @cached_property
    def action_schema(self) -> Json:
        return self._model.model_json_schema()


def _only_tools_are_async(env: Any) -> bool:
    """Return whether its `step_async` is `MCPEnvironment`'s, which awaits only the tools."""
    is_inherited = env.step_async.__module__ == f"{_PACKAGE}.mcp_environment"
    return is_inherited and not any(map(event_loop.is_async, (env.reset, env.step)))


def _is_for_a_tool(action: Any) -> bool:
    types = sys.modules[f"{_PACKAGE}.mcp_types"]
    return isinstance(action, tuple(getattr(types, name) for name in _TOOL_ACTIONS.values()))


async def _open_session(env: Any) -> Any:
    """Hold the connection to the tools open, as the server does, or each call would make one."""
    import asyncio

    opened: asyncio.Future[None] = asyncio.Future()

    async def hold() -> None:
        async with env.mcp_session():
            opened.set_result(None)
            await asyncio.Future()

    task = asyncio.create_task(hold())
    await asyncio.wait([opened, task], return_when=asyncio.FIRST_COMPLETED)
    return task.result() if task.done() else task


async def _list_tools(env: Any) -> Any:
    async with env.mcp_session() as client:
        return await client.list_tools()


async def _cancel(task: Any) -> None:
    import asyncio

    task.cancel()
    await asyncio.wait([task])


def _action_model(env: Any) -> Any:
    """Find the action's Pydantic model in `step`'s annotation, or in `Environment[Action, ...]`."""
    candidates: list[Any] = []
    for step in (env.step, getattr(env, "_step_impl", env.step)):
        if action := next(iter(signature_of(step).parameters.values()), None):
            candidates.append(declared_type(step, action))
    for base in getattr(type(env), "__orig_bases__", ()):
        candidates += typing.get_args(base)[:1]
    for model in candidates:
        if hasattr(model, "model_json_schema") and model.__name__ != "Action":
            return model
    raise Unsupported("the type of the action is unknown: annotate it in step, or pass --episode")
