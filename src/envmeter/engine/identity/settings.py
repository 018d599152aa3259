"""Compares the options of runs, as their study's model declares them."""

import json

from envmeter.engine import registry
from envmeter.model import Header, Json, encode


def changes(earlier: Header, now: Header) -> list[str]:
    """List the changed options that keep `--resume` from continuing the earlier run."""
    before, after = _settings(earlier), _settings(now)
    declared = registry.options_model(now.study).declared()
    names = [n for n in after if before[n] != after[n] and not declared[n].free_on_resume]
    changed = [f"{n} ({json.dumps(before[n])[:60]} to {json.dumps(after[n])[:60]})" for n in names]
    # A suite compares the hidden values of each of its runs separately.
    if changed or now.study not in registry.target_studies():
        return changed
    return [] if earlier.hidden == now.hidden else ["a hidden value"]


def defining(study: str, settings: dict[str, Json]) -> dict[str, Json]:
    """Return the non-default options that say what was measured, rather than how precisely."""
    declared = registry.options_model(study).declared()
    return {
        name: value
        for name, value in settings.items()
        if (option := declared.get(name)) and option.defining and not option.free_on_resume
        if option.position is not None or value != encode(option.default)
        if value is not None
    }


def _settings(header: Header) -> dict[str, Json]:
    """Return a run's settings, with the default for any option that an older release lacked."""
    return registry.options_model(header.study).from_settings(header.settings).settings()
