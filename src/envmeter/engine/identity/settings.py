"""Compares the options of runs, as their study's model declares them."""

import json

from envmeter.engine import registry
from envmeter.model import Header, Json, encode


def changes(earlier: Header, now: Header) -> list[str]:
    """Name what keeps `--resume` from going on with the earlier run."""
    before, after = (_settings(each) for each in (earlier, now))
    declared = registry.options_model(now.study).declared()
    names = [n for n in after if before[n] != after[n] and not declared[n].free_on_resume]
    found = [f"{n} ({json.dumps(before[n])[:60]} to {json.dumps(after[n])[:60]})" for n in names]
    if found or now.study not in registry.target_studies():  # A suite's runs each have their own.
        return found
    return [] if earlier.hidden == now.hidden else ["a hidden value"]


def defining(study: str, settings: dict[str, Json]) -> dict[str, Json]:
    """The options that say what was measured, and not how precisely, where they are not default."""
    declared = registry.options_model(study).declared()
    return {
        name: value
        for name, value in settings.items()
        if (option := declared.get(name)) and option.defining and not option.free_on_resume
        if option.position is not None or value != encode(option.default)
        if value is not None
    }


def _settings(header: Header) -> dict[str, Json]:
    """An option that an older release lacked is at its default."""
    return registry.options_model(header.study).from_settings(header.settings).settings()
