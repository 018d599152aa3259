"""Keeps secrets out of whatever is stored or shown."""

import os
import re

from envmeter.model.codec import Json

HIDDEN = "***"

_SECRET_WORDS = "token|secret|passw(or)?d|credentials?|auth(orization)?"
_SECRET_NAME = re.compile(f"({_SECRET_WORDS}|(api|access|secret|private)[_-]?key)$", re.I)
_SECRET_VARIABLE = re.compile(f"({_SECRET_WORDS}|(_|api)key)(_|$)", re.I)
_URL = re.compile(r"(?<=[a-z]://)[^\s\"'<>]+", re.I)
_USER = re.compile(r"^[^/?#]*@")
_QUERY_VALUE = re.compile(r"(?<=[?&#])([^=&#]*=)?[^&#]+")
# Shorter values, such as "1" or "true", would blank out innocent text.
_SHORTEST_SECRET = 8


class Scrubber:
    """Hides URL credentials and queries, secret variables' values and secret arguments."""

    def __init__(self, settings: Json = None) -> None:
        named = _named_secrets(settings)
        values = {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        values.update(str(value) for _, value in named)
        long_enough = (each for each in values if len(each) >= _SHORTEST_SECRET)
        hidden = {each: HIDDEN for each in long_enough if not each.startswith("/")}
        for name, value in named:  # In a line of code, even a short one can be told by its name.
            hidden[f"{name}={value!r}"] = f"{name}={HIDDEN!r}"
            hidden[f"{name!r}: {value!r}"] = f"{name!r}: {HIDDEN!r}"
        self._hidden = sorted(hidden.items(), key=lambda pair: -len(pair[0]))

    def __call__(self, value: Json) -> Json:
        if isinstance(value, str):
            for secret, mask in self._hidden:
                value = value.replace(secret, mask)
            return _URL.sub(_hide_in_url, value) if "://" in value else value
        if isinstance(value, list):
            return [each if type(each) in (int, float, bool) else self(each) for each in value]
        if isinstance(value, dict):
            return {k: HIDDEN if _is_secret(k, v) else self(v) for k, v in value.items()}
        return value


def _is_secret(name: str, value: Json) -> bool:
    return type(value) in (str, int) and bool(_SECRET_NAME.search(name))


def _named_secrets(value: Json) -> list[tuple[str, Json]]:
    if isinstance(value, list):
        return [secret for each in value for secret in _named_secrets(each)]
    if not isinstance(value, dict):
        return []
    own = [(name, each) for name, each in value.items() if _is_secret(name, each)]
    return own + [secret for each in value.values() for secret in _named_secrets(each)]


def _hide_in_url(match: re.Match[str]) -> str:
    without_user = _USER.sub(f"{HIDDEN}@", match[0])
    return _QUERY_VALUE.sub(lambda part: (part[1] or "") + HIDDEN, without_user)
