"""One episode as a chat: observations become messages, and the model's messages become actions."""

import json
import re
from typing import Any

from envmeter.adapters.base import Outcome, replies
from envmeter.adapters.generic import GenericEnv
from envmeter.errors import Unsupported
from envmeter.model import Json
from envmeter.play import values
from envmeter.play.chat import Chat
from envmeter.play.loop import EpisodeLoop

ATTEMPTS = 3
"""A model whose message is no valid action is told why, and asked again."""
MOST_NUMBERS = 256
_BOOKKEEPING = re.compile(r"\.(?:reward|done)$|\.metadata")


class Conversation:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._messages: list[Json] = []
        self._calls: list[Json] = []
        """The tool calls of the model's last message that have no result yet. Each is one step."""

    def next_action(self, loop: EpisodeLoop) -> Any:
        """Tell the model what the loop's last time step showed, and return its action."""
        if self._messages:
            self._tell(_described(loop.last.outcome))
        else:
            self._begin(loop)
        tools = [{"type": "function", "function": tool} for tool in loop.adapter.tools()]
        for _ in range(ATTEMPTS):
            if not self._calls:
                self._add_reply(self._chat.complete(self._messages, tools))
            try:
                return self._action(loop, has_tools=bool(tools))
            except (ValueError, TypeError, LookupError) as error:
                problem = " ".join(str(error).split())[:300]
                self._tell(f"That is no valid action: {problem}")
        raise Unsupported(f"the model gave no valid action in {ATTEMPTS} tries: {problem}")

    def _begin(self, loop: EpisodeLoop) -> None:
        outcome = loop.last.outcome
        if (space := loop.action_space()) is None and not isinstance(loop.adapter, GenericEnv):
            raise Unsupported("its actions are neither text nor of one space, so no model can play")
        if not _takes_text(space):
            rule = (
                f"Reply to each observation with one action of {space}, as JSON and nothing else."
            )
            self._messages.append({"role": "system", "content": rule})
        first = [{"role": "user", "content": _described(outcome)}]
        own = getattr(outcome.observation, "messages", None)
        self._messages += own if own and isinstance(outcome.observation, str) else first

    def _add_reply(self, reply: dict[str, Json]) -> None:
        self._calls = list(reply.get("tool_calls") or ())
        calls = {"tool_calls": list(self._calls)} if self._calls else {}
        self._messages.append({"role": "assistant", "content": reply.get("content") or "", **calls})

    def _tell(self, text: str) -> None:
        if self._calls:
            call_id = self._calls.pop(0).get("id")
            self._messages.append({"role": "tool", "tool_call_id": call_id, "content": text})
        else:
            self._messages.append({"role": "user", "content": text})

    def _action(self, loop: EpisodeLoop, *, has_tools: bool) -> Any:
        """Turn the first open tool call, or else the model's text, into an action."""
        if self._calls:
            function = self._calls[0]["function"]
            given = function.get("arguments") or "{}"
            arguments = json.loads(given) if isinstance(given, str) else given
            return loop.adapter.tool_action(function["name"], arguments)
        text, space = self._messages[-1]["content"], loop.action_space()
        if _takes_text(space):
            try:
                return loop.adapter.typed(text)
            except Unsupported:
                if not has_tools:
                    raise
                raise ValueError("call one of the tools") from None
        action = loop.action_from(json.loads(text.strip().strip("`").removeprefix("json")))
        mask = loop.mask()
        if not space.contains(action) or (isinstance(action, int) and not _allows(mask, action)):
            raise ValueError(f"{text!r:.60} is not a legal action of {space}")
        return action


def _takes_text(space: Any) -> bool:
    return space is None or type(space).__name__ == "Text"


def _allows(mask: Any, action: int) -> bool:
    return mask is None or not 0 <= action < len(mask) or bool(mask[action])


def _described(outcome: Outcome) -> str:
    """Write an observation for a model: its text, or a line for each of its fields."""
    if refusal := replies.refusal_in(outcome):
        return refusal.message
    shown = {
        path: _text(leaf)
        for path, leaf in values.leaves(outcome.observation)
        if leaf is not None and not _BOOKKEEPING.match(path) and _text(leaf)
    }
    if len(shown) == 1:
        return next(iter(shown.values()))
    return "\n".join(f"{path.lstrip('.')}: {text}" for path, text in shown.items())


def _text(leaf: Any) -> str:
    if getattr(leaf, "size", 0) > MOST_NUMBERS:
        return f"an array of the shape {leaf.shape}"
    if isinstance(leaf, bytes | values.Unreadable):
        return ""
    return str(leaf.tolist() if hasattr(leaf, "tolist") else leaf)
