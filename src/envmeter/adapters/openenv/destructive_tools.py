"""Tells which of an environment's tools must never get a made-up call."""

from collections.abc import Iterable, Mapping
from typing import Any

from envmeter.model import Json

withheld: set[str] = set()
"""The destructive tools that this worker has left out. The runner tells the user of them."""


def destructive(listed: Iterable[Any]) -> set[str]:
    """Name the tools, as MCP lists them, that are marked with `destructiveHint`."""
    tools = (_plain(tool) for tool in listed)
    return {tool["name"] for tool in tools if _is_marked(_plain(tool.get("annotations") or {}))}


def _is_marked(hints: Mapping[str, Json]) -> bool:
    return bool(hints.get("destructiveHint") or hints.get("destructive_hint"))


def _plain(value: Any) -> Mapping[str, Json]:
    return value if isinstance(value, Mapping) else dict(value)
