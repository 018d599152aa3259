"""Keeps secrets out of whatever is stored or shown."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from urllib.parse import quote, quote_plus, unquote

from envmeter.model import secret_patterns as patterns
from envmeter.model.codec import Json
from envmeter.model.secret_patterns import Span, is_secret_name

HIDDEN = "***"
SHORTEST, SHORTEST_PRINTED = 8, 4
"""A shorter secret is hidden only beside its name, or innocent text would go with it."""
FRAGMENT = 12
"""Of a secret that a message has cut off, this much of its start or its end is recognised."""
_DEEPEST = 64
_URL_START = re.compile(r"[a-z\d+]+://")
"""The start of such a secret is that of many innocent texts."""
_PRINTED = ("message", "stack", "log")
"""The fields that hold what an environment raised or printed."""


class Scrubber:
    """It learns the secrets of a run from its settings and from the environment's variables."""

    def __init__(self, settings: Json = None) -> None:
        self.given: list[str] = []
        """The secrets among the settings, as JSON."""
        self._values: set[str] = set()
        self._entries: set[tuple[str, str]] = set()
        self._phrases: dict[str, str] = {}
        self._shown: dict[str, dict[str, str]] = {}
        self._learn(settings)
        short = [re.escape(x) for x in self._values if SHORTEST_PRINTED <= len(x) < SHORTEST]
        self._short = re.compile(rf"(?<!\w)(?:{'|'.join(short)})(?!\w)") if short else None
        for name, value in os.environ.items():
            is_named = is_secret_name(name, of_variable=True) and not os.path.exists(value)  # noqa: PTH110
            self._values.update([value] if is_named else _found_in(value))
        spelt = {form for each in self._values for form in _spellings(each)}
        self._by_end: dict[str, list[str]] = {}
        """The long secrets, by their first and their last characters. There may be thousands."""
        for each in (form for form in spelt if len(form) >= SHORTEST):
            for end in {each[:SHORTEST], each[-SHORTEST:]}:
                self._by_end.setdefault(end, []).append(each)

    def __call__(self, value: Json, key: str = "") -> Json:
        """Return JSON data without its secrets. Values that differed still do."""
        if isinstance(value, str):
            hidden = self.text(value, printed=key in _PRINTED)
            return hidden if key in _PRINTED else self._apart(value, hidden)
        if isinstance(value, list):
            return self._list(value)
        if isinstance(value, dict):
            return {self(name): self._entry(name, each) for name, each in value.items()}
        return value

    def text(self, text: str, *, printed: bool = True) -> str:
        if len(text) < SHORTEST_PRINTED:
            return text
        for phrase, hidden in self._phrases.items():
            text = text.replace(phrase, hidden)
        ends: Iterable[str] = self._by_end
        if len(self._by_end) > len(text):
            ends = self._by_end.keys() & {text[at : at + SHORTEST] for at in range(len(text))}
        known = {secret for end in ends if end in text for secret in self._by_end[end]}
        spans = [*patterns.in_output(text), *(span for x in known for span in _places(x, text))]
        if printed and self._short:
            spans += [each.span() for each in self._short.finditer(text)]
        return _without(text, spans)

    def _entry(self, name: str, value: Json) -> Json:
        if self._entries and is_secret_name(name) and (name, json.dumps(value)) in self._entries:
            return self._apart(json.dumps(value), HIDDEN, among=name)
        return self(value, name)

    def _list(self, values: list[Json]) -> list[Json]:
        if not any(isinstance(each, str | list | dict) for each in values):
            return values
        names = ["", *(each if isinstance(each, str) else "" for each in values)]
        return [
            self._entry(name, each) if self._entries and name else self(each)
            for name, each in zip(names, values, strict=False)
        ]

    def _apart(self, original: str, hidden: str, among: str = "") -> str:
        """Number the values that would look alike, so that two tasks never merge into one."""
        if hidden == original:
            return hidden
        alike = self._shown.setdefault(f"{among}:{hidden}", {})
        return alike.setdefault(original, f"{hidden} ({len(alike) + 1})" if alike else hidden)

    def _learn(self, value: Json, depth: int = 0) -> None:
        if isinstance(value, str):
            self._learn_text(value)
        elif isinstance(value, dict) and depth < _DEEPEST:
            for name, each in value.items():
                self._learn_text(str(name))
                self._learn_entry(str(name), each, depth + 1)
        elif isinstance(value, list | tuple) and depth < _DEEPEST:
            for before, each in pairwise([None, *value]):
                name = str(before) if _names_next(before, each, len(value)) else ""
                self._learn_entry(name, each, depth + 1)

    def _learn_text(self, text: str) -> None:
        if not (spans := list(patterns.in_argument(text))):
            return
        self.given.append(json.dumps(text))
        self._values.update(_found_in(text))
        if (hidden := _without(text, spans)) != _without(text, patterns.in_output(text)):
            self._phrases |= dict(
                zip((text, *_quoted(text)), (hidden, *_quoted(hidden)), strict=True)
            )

    def _learn_entry(self, name: str, value: Json, depth: int) -> None:
        is_blank = (
            value is None
            or isinstance(value, bool)
            or (isinstance(value, str) and value in ("", HIDDEN))
        )
        if is_blank or not is_secret_name(name):
            self._learn(value, depth)
            return
        self.given.append(as_json := json.dumps(value, default=str, skipkeys=True))
        self._entries.add((name, as_json))
        self._values.update(_leaves(value))
        for shown, hidden in ((repr(value), repr(HIDDEN)), (as_json, json.dumps(HIDDEN))):
            for lead in (f"{name}=", f"{name!r}: ", f"{json.dumps(name)}: "):
                self._phrases[lead + shown] = lead + hidden


def _names_next(before: Json, value: Json, length: int) -> bool:
    """Whether an item of a list is a flag with this value, or the first half of a pair."""
    if not isinstance(before, str) or "=" in before or str(value)[:2] == "--":
        return False
    return before.startswith("-") or length == 2


def _found_in(text: str) -> Iterator[str]:
    """Yield an argument's secrets, and the parts that a program might print on their own."""
    for start, end in patterns.in_argument(text):
        secret, name = text[start:end], re.search(r"[?&#]([^=&#]*)=$", text[:start])
        if name and not is_secret_name(name[1]) and re.fullmatch("[a-z_-]+", secret):
            continue  # A plain word in a query is hidden there only.
        yield from (secret, unquote(secret), *_after_label(unquote(secret)))


def _after_label(secret: str) -> list[str]:
    """Return the password of `user:password`, or the token of `Bearer token`."""
    return re.split(r":|(?<=Bearer) |(?<=Basic) |(?<=Token) ", secret, maxsplit=1)[1:]


def _leaves(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    elif value is not None and not isinstance(value, bool):
        yield from (str(value), *_after_label(str(value)))


def _quoted(text: str) -> tuple[str, str]:
    return repr(text), json.dumps(text)


def _spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    escaped = (each[1:-1] for each in (*_quoted(secret), repr(raw)[1:]))
    return {
        secret,
        *secret.splitlines(),
        *escaped,
        quote(raw, safe=""),
        quote(raw),
        quote_plus(raw),
    }


def _places(secret: str, text: str) -> Iterator[Span]:
    """Find a secret, or as much of its start or end as a message has kept."""
    size = len(secret) if _URL_START.match(secret) else min(len(secret), FRAGMENT)
    for start in _occurrences(secret[:size], text):
        yield start, start + _common_start(secret, text[start : start + len(secret)])
    for end in (each + size for each in _occurrences(secret[-size:], text)):
        yield end - _common_start(secret[::-1], text[max(end - len(secret), 0) : end][::-1]), end


def _common_start(one: str, other: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _occurrences(part: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _without(text: str, spans: Iterable[Span]) -> str:
    pieces, reached = [], -1
    for start, end in sorted(spans):
        if start > reached:
            pieces += [text[max(reached, 0) : start], HIDDEN]
        reached = max(reached, end)
    return "".join([*pieces, text[max(reached, 0) :]])
