"""Keeps secrets out of whatever is stored or shown."""

import os
import re

from envmeter.model.codec import Json

HIDDEN = "***"

_SECRET_NAME = re.compile(r"(^|[_-])(token|secret|password|passwd|credentials?|(api)?_?key)$", re.I)
_SECRET_VARIABLE = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|KEY|AUTH", re.I)
_URL = re.compile(r"(?<=[a-z]://)[^\s\"'<>]+", re.I)
_USER = re.compile(r"^[^/?#]*@")
_QUERY_VALUE = re.compile(r"(?<=[?&#])([^=&#]*=)?[^&#]+")
# Shorter values, such as "1" or "true", would blank out innocent text.
_SHORTEST_SECRET = 8


class Scrubber:
    """Hides URL credentials and queries, secret variables' values and secret arguments."""

    def __init__(self, settings: Json = None) -> None:
        found = {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        found.update(_named_secrets(settings))
        secrets = [each for each in found if len(each) >= _SHORTEST_SECRET and each[0] != "/"]
        self._secrets = sorted(secrets, key=len, reverse=True)

    def __call__(self, value: Json) -> Json:
        if isinstance(value, str):
            for secret in self._secrets:
                value = value.replace(secret, HIDDEN)
            return _URL.sub(_hide_in_url, value) if "://" in value else value
        if isinstance(value, list):
            return [self(each) for each in value]
        if isinstance(value, dict):
            return {k: HIDDEN if _is_secret(k, v) else self(v) for k, v in value.items()}
        return value


def _is_secret(name: str, value: Json) -> bool:
    return isinstance(value, str) and name != "key" and bool(_SECRET_NAME.search(name))


def _named_secrets(value: Json) -> list[str]:
    if not isinstance(value, dict):
        return []
    own = [each for name, each in value.items() if _is_secret(name, each)]
    return own + [secret for each in value.values() for secret in _named_secrets(each)]


def _hide_in_url(match: re.Match[str]) -> str:
    without_user = _USER.sub(f"{HIDDEN}@", match[0])
    return _QUERY_VALUE.sub(lambda part: (part[1] or "") + HIDDEN, without_user)
