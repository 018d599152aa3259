"""Random values that fit a JSON Schema, for the part of it that Pydantic models produce."""

import math
import random
import string
from typing import Any

from envmeter.adapters.base.text_actions import text_fields
from envmeter.errors import Unsupported
from envmeter.model import Json

NOTE = (
    "Actions were generated at random from the action schema. They are valid, but may do less "
    "work than an agent's would: give --episode to measure real play."
)
_MOVE_WORDS = ("action", "move", "col", "cell", "position")
_MAX_DEPTH = 8
_DEFAULT_RANGE = 10


def generate(schema: Json, rng: random.Random) -> Json:
    return _value(schema, schema.get("$defs", {}), rng, 0)


def text_fields_of(schema: Json) -> list[str]:
    """Name an object's fields for free text, the likeliest for an answer first."""
    fields = schema.get("properties", {}).items()
    return text_fields({name: "text" for name, field in fields if _is_free_text(field)})


def choices(field: Json, schema: Json) -> list[Json]:
    """List the values that a field of the schema is limited to. Without a limit, there are none."""
    field = schema.get("$defs", {}).get(field.get("$ref", "").rpartition("/")[2], field)
    return [field["const"]] if "const" in field else list(field.get("enum", ()))


def for_text(schema: Json, field: str | None = None) -> dict[str, Json]:
    """Make an object that has its required fields and one for free text, and no other."""
    made, free = generate(schema, random.Random(0)), text_fields_of(schema)
    required = {name: made[name] for name in schema.get("required", ())}
    return required | dict.fromkeys([field] if field in free else free[:1], "text")


def holding(schema: Json, move: Any) -> dict[str, Json] | None:
    """Make the action that takes a listed legal move, or return None if no field can hold one."""
    if isinstance(move, dict):
        return move
    kind = (
        "string"
        if isinstance(move, str)
        else "array"
        if isinstance(move, list | tuple)
        else "integer"
    )
    fields, required = schema.get("properties", {}), schema.get("required", ())
    definitions = schema.get("$defs", {})

    def can_hold(field: Json) -> bool:
        field = definitions.get(field.get("$ref", "").rpartition("/")[2], field)
        return any(option.get("type") == kind for option in field.get("anyOf", [field]))

    def unlikeliness(name: str) -> tuple[bool, bool]:
        return name not in required, not any(word in name for word in _MOVE_WORDS)

    made = generate(schema, random.Random(0))
    others = {name: made[name] for name in required}
    if holders := [
        name for name, field in fields.items() if can_hold(field) and "const" not in field
    ]:
        return others | {min(holders, key=unlikeliness): move}
    if kind == "array" and len(move) == len(required):  # As in [row, column].
        return dict(zip(required, move, strict=True))
    return None


def _is_free_text(schema: Json) -> bool:
    options = schema.get("anyOf", [schema])
    return any(
        option.get("type") == "string" and not option.keys() & {"enum", "const"}
        for option in options
    )


def _value(schema: Any, definitions: Json, rng: random.Random, depth: int) -> Json:
    def inner(part: Json) -> Json:
        return _value(part, definitions, rng, depth + 1)

    if depth > 4 * _MAX_DEPTH:
        raise Unsupported("the action schema refers to itself without end: pass --episode")
    if not isinstance(schema, dict):
        return None
    if "$ref" in schema:
        return inner(definitions[schema["$ref"].rpartition("/")[2]])
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        # Prefer a value to null, until the depth suggests a model that refers to itself.
        wanted = [
            option for option in options if (option.get("type") == "null") == (depth > _MAX_DEPTH)
        ]
        return inner(rng.choice(wanted or options))

    kind = schema.get("type")
    if kind == "object":
        required = schema.get("required", ())
        fields = schema.get("properties", {}).items()
        return {name: inner(of) for name, of in fields if name in required or _is_simple(of)}
    if kind == "array":
        if "prefixItems" in schema:
            return [inner(item) for item in schema["prefixItems"]]
        count = _length(schema, "Items", rng) if depth < _MAX_DEPTH else schema.get("minItems", 0)
        return [inner(schema.get("items", {})) for _ in range(count)]
    if kind in ("integer", "number"):
        return _number(schema, rng)
    if kind == "boolean":
        return rng.random() < 0.5
    if kind == "string":
        return _text(schema, rng)
    return schema.get("default")


def _is_simple(schema: Json) -> bool:
    """Whether to fill in an optional field: only if any valid value is likely to make sense."""
    return schema.get("type") not in ("object", "array", "string") or "enum" in schema


def _length(schema: Json, what: str, rng: random.Random) -> int:
    longest = schema.get(f"max{what}", math.inf)
    shortest = schema.get(f"min{what}", min(1, longest))
    return rng.randint(shortest, min(longest, shortest + 4))


def _number(schema: Json, rng: random.Random) -> float:
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    if low is None:
        low = 0 if high is None else high - _DEFAULT_RANGE
    if high is None:
        high = low + _DEFAULT_RANGE * schema.get("multipleOf", 1)
    unit = schema.get("multipleOf", 1 if schema["type"] == "integer" else None)
    if unit is None:
        return float(low + (high - low) * rng.uniform(1e-6, 1 - 1e-6))
    first = math.floor(low / unit) + 1 if "exclusiveMinimum" in schema else math.ceil(low / unit)
    last = math.ceil(high / unit) - 1 if "exclusiveMaximum" in schema else math.floor(high / unit)
    value: float = rng.randint(first, last) * unit
    return value


def _text(schema: Json, rng: random.Random) -> Json:
    if examples := schema.get("examples"):
        return rng.choice(examples)
    if "pattern" in schema or "format" in schema:
        name = schema.get("title", "field")
        raise Unsupported(f"no valid text can be made up for the action's {name!r}: pass --episode")
    return "".join(rng.choices(string.ascii_lowercase, k=_length(schema, "Length", rng)))
