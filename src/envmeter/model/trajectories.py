"""Reads logged episodes: our own JSONL form, or the traces that verifiers saves."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model.codec import Json
from envmeter.model.paths import read_bytes

LARGEST_MB = 64
_MISSPELT = {"action": "actions", "seeds": "seed", "sead": "seed", "resets": "reset"}


@dataclass(frozen=True)
class Trajectory:
    actions: list[Json]
    seed: int = 0
    reset: dict[str, Json] = field(default_factory=dict)
    """Further arguments for `reset`."""
    reward: float | None = None
    """The return that was logged."""
    transcript: list[Json] | None = None
    """For a trace of verifiers, all messages starting with the model's first."""

    @property
    def task(self) -> str:
        """A name that the episodes with the same start share."""
        return f"{self.seed} {json.dumps(self.reset, sort_keys=True)}".removesuffix(" {}")


def read(path: Path) -> list[Trajectory]:
    """Read the episodes in a file. Workers call this too, so it uses only the standard library."""
    data = read_bytes(path, "trajectory file", LARGEST_MB)
    try:
        lines = data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise UsageError(f"The trajectory file {path} is not UTF-8: save it so.") from None
    trajectories: list[Trajectory] = []
    for number, line in enumerate(lines.split("\n"), 1):
        try:
            if line.strip():
                trajectories += _parse_line(json.loads(line))
        except (json.JSONDecodeError, RecursionError):
            problem = 'is not JSON. Write one episode a line, as in {"actions": [0, 1]}'
            raise UsageError(f"Line {number} of {path} {problem}.") from None
        except ValueError as error:
            raise UsageError(f"Line {number} of {path} {error}") from None
    if not trajectories:
        raise UsageError(f"The trajectory file {path} holds no episode with an action.")
    return trajectories


def _parse_line(line: Json) -> Iterator[Trajectory]:
    if not isinstance(line, dict):
        raise ValueError('is no JSON object. Write one episode a line, as in {"actions": [0, 1]}.')
    if "traces" not in line and "nodes" not in line:
        yield _parse_episode({key.strip().lower(): value for key, value in line.items()})
        return
    try:
        traces = line.get("traces", [line])
        yield from filter(None, [_parse_trace(trace) for trace in traces if trace.get("ok", True)])
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"is not a trace as verifiers 0.4 saves it ({error!r}).") from None


def _parse_episode(line: dict[str, Json]) -> Trajectory:
    """Parse a line in envmeter's own format.

    Other keys are ignored, so that a log may hold more, unless they look like a typing error.
    """
    for key, meant in _MISSPELT.items():
        if key in line and meant not in line:
            raise ValueError(f"has the key {key!r}. Did you mean {meant}?")
    actions, seed, reset, reward = (line.get(key) for key in ("actions", "seed", "reset", "reward"))
    if not isinstance(actions, list) or not actions:
        raise ValueError('needs "actions": a list of one or more.')
    seed = int(seed) if isinstance(seed, float) and seed.is_integer() else seed
    if seed is not None and not (type(seed) is int and 0 <= seed < 2**32):
        raise ValueError('has a "seed" that is no integer from 0 to 4,294,967,295.')
    if not isinstance(reset, dict | None):
        raise ValueError('has a "reset" that is no object of arguments.')
    if reward is not None and not (type(reward) in (int, float) and abs(reward) < math.inf):
        raise ValueError('has a "reward" that is no number. Give the whole episode\'s return.')
    return Trajectory(actions, seed or 0, reset or {}, reward)


def _parse_trace(trace: Json) -> Trajectory | None:
    """Parse a trace of verifiers. Return None if it has no message from the model."""
    nodes = trace["nodes"]
    sampled = [index for index, node in enumerate(nodes) if node.get("sampled")]
    if not sampled:
        return None
    actions = [nodes[index]["message"].get("content") or "" for index in sampled]
    transcript = [node["message"] for node in nodes[sampled[0] :]]
    parts = [part for part in trace.get("rewards", {}).values() if part]
    reward = sum(part["score"] * part.get("weight", 1) for part in parts) if parts else None
    return Trajectory(actions, int(trace["task"]["data"]["idx"]), {}, reward, transcript)
