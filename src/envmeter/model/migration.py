"""Upgrades the trials of older record formats to the current one."""

from envmeter.model.codec import DecodeError, Json

_PLAY = {name: name for name in ("episode", "episodes", "policy", "policy_ms", "actions")}
_POOL = {"batch_size": "batch_size", "pool_threads": "threads", "pool_affinity": "affinity"}
_SETUP = {name: name for name in ("vector_form", "mask_attribute")}
_SETUP |= {"vector": "is_vector", "keywords": "vector_arguments"}
_KEYS = {"part": "name", "check": "check", "signals": "checkpoint"}
_KEYS |= {"attempt": "task", "walk": "task"}
_RENAMED = {
    "tempo": "step_cost",
    "saw_company": "tried_concurrency",
    "offers": "support",
    "aftermath": "details",
    "offerings": "target",
}
_PACING = {"sliced": "interleaved", "unbroken": "continuous", "alone": "sequential"}


def upgrade(trial: Json, version: int) -> Json:
    try:
        return _from_format_1(trial) if version == 1 else trial
    except (AttributeError, LookupError, TypeError):
        raise DecodeError(f"it is not a trial of format {version}") from None


def _from_format_1(trial: Json) -> Json:
    """Upgrade a trial of format 1, which kept all of a case's details in one dict, `options`."""
    probe, options, data = trial["probe"], trial["case"]["options"], trial["data"]
    parts = {"play": _pick(options, _PLAY), "setup": _setup(options), "pool": _pick(options, _POOL)}
    case = trial["case"] | parts | {"pairs": options.get("pairs", [])}
    key = options if probe == "gain" else options[_KEYS[probe]] if probe in _KEYS else None
    if data and probe in ("survey", "setup", "start", "start-functions"):
        data = {_RENAMED.get(name, name): value for name, value in data.items()}
    if data and probe == "survey":
        for support in data["support"].values():
            support["setup"] = _setup(support["options"] or {})
    elif data and probe == "setup":
        data["design"]["restore"] = data["design"]["way"]
    elif data and probe == "timing":
        data["pacing"] = _PACING[data["pacing"]]
    probe = "discovery" if probe == "survey" else probe
    return trial | {"probe": probe, "case": case, "data": data, "key": key}


def _setup(options: Json) -> Json:
    return _pick(options, _SETUP) | {"envpool_task": options.get("twin", [None])[0]}


def _pick(options: Json, names: dict[str, str]) -> Json:
    return {new: options[old] for old, new in names.items() if old in options}
