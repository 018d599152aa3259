"""A report's `stacks` table, in the file format that speedscope opens."""

import json

from envmeter.model import Row
from envmeter.views.document import Document

SUFFIX = ".speedscope.json"
_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def render(document: Document) -> str:
    rows = document.report.tables.get("stacks", [])
    stacks = [row.case["stack"] for row in rows]
    frames = {
        name: index
        for index, name in enumerate(dict.fromkeys(frame for stack in stacks for frame in stack))
    }
    weights = list(map(_milliseconds, rows))
    profile = {
        "type": "sampled",
        "name": document.title,
        "unit": "milliseconds",
        "startValue": 0,
        "endValue": sum(weights),
        "samples": [[frames[name] for name in stack] for stack in stacks],
        "weights": weights,
    }
    shared = {"frames": [{"name": name} for name in frames]}
    file = {"$schema": _SCHEMA, "shared": shared, "profiles": [profile], "exporter": "envmeter"}
    return json.dumps(file)


def _milliseconds(row: Row) -> float:
    """Return a row's time in milliseconds. For a comparison, that is the new side's time."""
    *_, last = row.metrics.values()
    return (last.value or 0.0) / (1000 if last.unit == "µs" else 1)
