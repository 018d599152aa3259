"""A report's `stacks` table, in the file format that speedscope opens."""

import json

from envmeter.views.document import Document

SUFFIX = ".speedscope.json"
_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def render(document: Document) -> str:
    rows = document.report.tables.get("stacks", [])
    stacks = [row.case["stack"] for row in rows]
    frames = {name: at for at, name in enumerate(dict.fromkeys(f for each in stacks for f in each))}
    weights = [row.metrics["own_ms"].value or 0.0 for row in rows]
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
