"""The adapter for a running OpenEnv server. Each environment is one session on its WebSocket."""

import dataclasses
import json
import re
from contextlib import closing
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote, urlsplit

from envmeter.adapters.base.replies import Refusal
from envmeter.adapters.openenv import schema
from envmeter.adapters.openenv.base import OpenEnv, one_line, split_name
from envmeter.adapters.openenv.websocket import Page, WebSocket
from envmeter.errors import InvalidAction, Refused, Unsupported, UsageError
from envmeter.model import Json
from envmeter.targets import Instance, Source, call_code

_FATAL = ("FACTORY_ERROR", "SESSION_ERROR")
_RANGE = re.compile(
    r"(must|should) (be|lie) (in|between|within|at|one of|from|[<>])", re.IGNORECASE
)
_PLAIN_ACTION = "Action"
_TAKE_ALL_TOOL_ACTIONS = (_PLAIN_ACTION, "CallToolAction", "ListToolsAction")
"""A server that declares one of these classes of OpenEnv takes both of MCP's actions."""
_TOOL_FIELDS = {"metadata", "type", "tool_name", "arguments"}
_SCHEMES = {"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}


class ServerError(RuntimeError):
    """The server answered with an error."""


class SessionLost(ServerError, ConnectionError):
    """The connection is gone, or the server could not build an environment for it."""


class Reply:
    """Like the official client's result; the observation's fields are attributes as well."""

    error: Json = None

    def __init__(self, data: dict[str, Json]) -> None:
        fields = data.get("observation") or {}
        vars(self).update({**fields, "__fields": fields})  # So it is compared as in process.
        self.reward = data.get("reward")
        self.done = bool(data.get("done"))

    @property
    def observation(self) -> Json:
        return vars(self)["__fields"]

    def __getattr__(self, name: str) -> Json:
        raise AttributeError(f"the observation has no field {name!r}")


class Session:
    """The `env` of an episode script. It never reconnects, which would start another episode."""

    def __init__(self, url: str, reset_args: dict[str, Json]) -> None:
        self.url = url
        self._reset_args = reset_args
        self._socket = WebSocket(endpoint(url, "ws"))
        try:  # A server accepts any connection, and says what is wrong in its first reply.
            self.state()
        except SessionLost:
            raise
        except ServerError:
            pass  # There may be no state before a reset.

    def reset(self, **arguments: Json) -> Reply:
        return Reply(self._request({"type": "reset", "data": {**self._reset_args, **arguments}}))

    def step(self, action: Any) -> Reply:
        if hasattr(action, "model_dump"):
            action = action.model_dump(mode="json")
        elif dataclasses.is_dataclass(action) and not isinstance(action, type):
            action = dataclasses.asdict(action)
        return Reply(self._request({"type": "step", "data": action}))

    def state(self) -> Json:
        return self._request({"type": "state"})

    def mcp(self, method: str) -> Json:
        """Call a method of MCP in this session, and return the whole JSON-RPC response."""
        return self._request({"type": "mcp", "data": {"jsonrpc": "2.0", "id": 1, "method": method}})

    def close(self) -> None:
        """Close the session, and wait until the server has freed its slot."""
        self._socket.finish(json.dumps({"type": "close"}))

    def _request(self, message: Json) -> Json:
        try:
            answer = json.loads(self._socket.exchange(json.dumps(message)))
        except OSError as error:
            raise SessionLost(f"the session was lost: {error}") from None
        data = answer.get("data") or {}
        if answer.get("type") != "error":
            return data
        if data.get("code") == "CAPACITY_REACHED":
            self._socket.finish()
            raise Refused(f"the server is full: {data.get('message')}")
        kind: type[Exception] = SessionLost if data.get("code") in _FATAL else ServerError
        # The server gives the same code for a ValidationError inside the environment's step.
        places = {
            next(iter(problem.get("loc") or ()), None) for problem in data.get("errors") or ()
        }
        if places and isinstance(sent := message.get("data"), dict) and places <= sent.keys():
            kind = InvalidAction
        raise kind(f"{data.get('code')}: {data.get('message')} {data.get('errors') or ''}".strip())


class Remote(OpenEnv):
    sends_nan_as_null = True

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, Session)

    @cached_property
    def has_tools(self) -> bool:
        try:
            fields = self.action_schema.get("properties", {})
        except Unsupported:
            return False
        return self._takes("list_tools") or ("tool_name" in fields and bool(self.mcp_tools()))

    @cached_property
    def has_own_action(self) -> bool:
        return not self._takes("call_tool")

    def listed_tools(self) -> list[Any]:
        if not self._takes("list_tools"):
            return [
                tool | {"input_schema": tool.get("inputSchema") or tool.get("input_schema") or {}}
                for tool in self.mcp_tools()
            ]
        try:
            return super().listed_tools()
        except ServerError as error:
            if isinstance(error, SessionLost) or self.action_schema.get("title") != _PLAIN_ACTION:
                raise
            return []  # The plain action does not promise that there are tools.

    def _takes(self, kind: str) -> bool:
        """Return whether the server takes MCP's action of this `type`, going by its schema."""
        declared = self.action_schema
        fields = declared.get("properties", {})
        if fields.keys() <= _TOOL_FIELDS and declared.get("title") in _TAKE_ALL_TOOL_ACTIONS:
            return True
        given = {"type", "tool_name", "arguments"} if kind == "call_tool" else {"type"}
        if not given <= fields.keys() or not given.issuperset(declared.get("required", ())):
            return False
        choices = schema.choices(fields["type"], declared)
        return kind in choices if choices else "tool_name" in fields

    def validated(self, action: dict[str, Json]) -> Any:
        return action

    def as_refusal(self, error: Exception) -> Refusal | None:
        if isinstance(error, ServerError) and not isinstance(error, SessionLost):
            return Refusal(one_line(error), may_be_crash=not self._states_a_range(str(error)))
        return super().as_refusal(error) if isinstance(error, InvalidAction) else None

    def _states_a_range(self, message: str) -> bool:
        """Return whether an error names a field of the action, and says what that has to be."""
        try:
            fields = self.action_schema.get("properties", {})
        except Unsupported:
            return False
        words = set(re.findall("[a-z]+", message.lower()))
        return bool(_RANGE.search(message)) and any(f.split("_")[0] in words for f in fields)

    def mcp_tools(self) -> list[Any]:
        try:
            response = self.env.mcp("tools/list")
        except SessionLost:
            raise
        except ServerError:  # A server that does not speak MCP has no annotations either.
            return []
        problem = (response.get("error") or {}).get("message", "")
        if problem and "not support" not in problem:
            raise ServerError(f"it cannot be told which tools are destructive: {problem}")
        return list((response.get("result") or {}).get("tools", ()))

    def split_sizes(self) -> dict[str, int]:
        def ask(path: str, request: Json = None) -> Json:
            with closing(Page(endpoint(self.env.url, path))) as page:
                return json.loads(page.read(request and json.dumps(request)))

        try:
            name = quote(ask("list_environments")[0])
            splits = map(split_name, ask(f"{name}/splits"))
            return {s: int(ask(f"{name}/num_tasks", {"split": s})["num_tasks"]) for s in splits}
        except (OSError, ValueError, LookupError, TypeError):  # Most servers have no task API.
            return {}

    @cached_property
    def action_schema(self) -> Json:
        return _action_schema(self.env.url)


def endpoint(url: str, name: str) -> str:
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path}/{name}").geturl()


@cache
def _action_schema(url: str) -> Json:
    try:
        with closing(Page(endpoint(url, "schema"))) as page:
            return json.loads(page.read())["action"]
    except (OSError, ValueError, KeyError) as error:
        raise Unsupported(f"the server gave no schema ({error}): pass --episode") from None


class Server(Source):
    """`--env-arg`s go to every `reset`, since the server has built the environment."""

    adapter = "openenv-session"
    backends = ("sessions",)
    exclusive = True
    setup = "from openenv.core import GenericEnvClient"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        try:
            parts = urlsplit(address)
            valid = bool(parts.hostname) and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise UsageError("A server is written as ws://host:port or http://host:port.")
        path = parts.path.rstrip("/").removesuffix("/ws")
        url = parts._replace(scheme=_SCHEMES[parts.scheme], path=path, fragment="")
        super().__init__(url.geturl(), args)
        self.reset_args = self.args

    def make(self, instance: Instance) -> Any:
        try:
            return Session(self.name, self.args)
        except OSError as error:
            reason = f"no OpenEnv server answers at {self.name} ({error}); check that it is running"
            raise SessionLost(reason) from None

    def code(self, envs: int, index: str = "0") -> str:
        return call_code("GenericEnvClient", base_url=self.name)
