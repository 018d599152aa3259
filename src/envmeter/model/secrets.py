"""Keeps secrets out of whatever is stored or shown.

A field's type says what it holds, and so how it is treated:

- `Given`: the user's own values. Secrets are found there, by their names and forms.
- `Printed`: free text that the user's code raised or printed. It is searched by pattern too.
- Any other field is our own or the environment's data. Only this run's secrets are hidden there.
"""

import dataclasses
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise, takewhile
from typing import Literal, get_origin, get_type_hints
from urllib.parse import quote, quote_plus, unquote

from envmeter.model import secret_patterns as patterns
from envmeter.model.codec import GIVEN, PRINTED, Json, encode, written_fields
from envmeter.model.secret_names import is_plain, is_secret, leaves
from envmeter.model.secret_patterns import HIDDEN, Span

SHORTEST, SHORTEST_PRINTED = 8, 4
"""The shortest secret that is searched for in any text, and in `Printed` text. A shorter one is
hidden only beside its name, since it would also match harmless text."""
FRAGMENT = 12
"""If a message cuts a secret off, this many characters of its start or end are still recognised."""
_DEEPEST = 64
_URL_START = re.compile(r"[a-z\d+]+://")
"""A secret that is a URL starts like many harmless texts, so it is matched only in full."""
_OURS = "ours"
"""The kind of a field whose values are a fixed set of our own words."""


class Scrubber:
    """Hides a run's secrets, which it learns from the settings and the environment variables."""

    def __init__(self, settings: Json = None) -> None:
        self.given: list[str] = []
        """The secrets among the settings, as JSON."""
        self._values: set[str] = set()
        self._entries: dict[str, set[str]] = {}
        """A name -> the secrets that were given under it, as JSON."""
        self._phrases: dict[str, str] = {}
        """A secret with what surrounds it, such as `password='x'` -> the same without it."""
        self._shown: dict[str, dict[str, str]] = {}
        self._learn(settings)
        short = [
            re.escape(secret)
            for secret in self._values
            if SHORTEST_PRINTED <= len(secret) < SHORTEST
        ]
        self._short = re.compile(rf"(?<!\w)(?:{'|'.join(short)})(?!\w)") if short else None
        for name, value in os.environ.items():
            is_named = is_secret(name, value) and not os.path.exists(value)  # noqa: PTH110
            self._values.update([value] if is_named else _secrets_in_argument(value))
        spellings = {form for secret in self._values for form in _spellings(secret)}
        self._by_end: dict[str, list[str]] = {}
        """The long secrets, by their first and their last characters. There may be thousands."""
        for secret in (form for form in spellings if len(form) >= SHORTEST):
            for end in {secret[:SHORTEST], secret[-SHORTEST:]}:
                self._by_end.setdefault(end, []).append(secret)

    def encode(self, value: object, kind: str | None = None) -> Json:
        """Encode a value as the codec does, with secrets hidden. Distinct values stay distinct."""
        if isinstance(value, str):
            return self._encode_string(value, kind)
        if isinstance(value, list | tuple):
            return self._encode_list(list(value), kind)
        if isinstance(value, Mapping):
            entries = ((str(name), item) for name, item in value.items())
            return {
                self._encode_string(n, None): self._encode_entry(n, item, kind)
                for n, item in entries
            }
        if dataclasses.is_dataclass(value):
            owner: type = type(value)
            kinds = _kinds_of_fields(owner)
            return {name: self.encode(item, kinds[name]) for name, item in written_fields(value)}
        return encode(value)

    def text(self, text: str) -> str:
        """Return free text, such as an error message, without its secrets."""
        text = self._without_phrases(text)
        spans = [*patterns.in_output(text), *self._known_secrets_in(text)]
        if self._short:
            spans += [match.span() for match in self._short.finditer(text)]
        return patterns.without(text, spans)

    def _encode_string(self, text: str, kind: str | None) -> str:
        if kind == _OURS or len(text) < SHORTEST_PRINTED:
            return text
        if kind == PRINTED:
            return self.text(text)
        hidden = self._without_phrases(text)
        spans = list(self._known_secrets_in(hidden))
        if not re.search(r"\s", text):  # It is a name, and a password may equal one by chance.
            spans = [span for span in spans if not is_plain(hidden[slice(*span)])]
        if kind == GIVEN and hidden == text:
            spans += patterns.in_argument(text)
        return self._keep_distinct(text, patterns.without(hidden, spans))

    def _encode_list(self, values: list[object], kind: str | None) -> list[Json]:
        if all(type(item) in (int, float, bool) for item in values):
            return list(encode(values))
        names = ["", *(item if isinstance(item, str) else "" for item in values)]
        return [
            self._encode_entry(name, item, kind) for name, item in zip(names, values, strict=False)
        ]

    def _encode_entry(self, name: str, value: object, kind: str | None) -> Json:
        """Encode a named value. Hide all of it if the user gave this secret under this name."""
        if name in self._entries and (as_json := json.dumps(encode(value))) in self._entries[name]:
            return self._keep_distinct(as_json, HIDDEN, among=name)
        return self.encode(value, kind)

    def _without_phrases(self, text: str) -> str:
        if text in self._phrases:
            return self._phrases[text]
        for phrase, hidden in self._phrases.items():
            text = text.replace(phrase, hidden)
        return text

    def _known_secrets_in(self, text: str) -> Iterator[Span]:
        """Find the long secrets of this run in a text."""
        ends: Iterable[str] = self._by_end
        if len(self._by_end) > len(text):
            ends = self._by_end.keys() & {text[at : at + SHORTEST] for at in range(len(text))}
        for secret in {secret for end in ends if end in text for secret in self._by_end[end]}:
            yield from _secret_spans(secret, text)

    def _keep_distinct(self, original: str, hidden: str, among: str = "") -> str:
        """Return `hidden`, numbered if another value looks the same, so that tasks never merge."""
        if hidden == original:
            return hidden
        alike = self._shown.setdefault(f"{among}:{hidden}", {})
        return alike.setdefault(original, f"{hidden} ({len(alike) + 1})" if alike else hidden)

    def _learn(self, value: Json, depth: int = 0) -> None:
        """Collect the secrets in a value of the settings, at any depth."""
        if isinstance(value, str):
            self._learn_text(value)
        elif isinstance(value, dict) and depth < _DEEPEST:
            for name, item in value.items():
                self._learn_text(str(name))
                self._learn_entry(str(name), item, depth + 1)
        elif isinstance(value, list | tuple) and depth < _DEEPEST:
            for before, item in pairwise([None, *value]):
                name = str(before) if _is_name_of_next(before, item, len(value)) else ""
                self._learn_entry(name, item, depth + 1)

    def _learn_text(self, text: str) -> None:
        if (hidden := patterns.without(text, patterns.in_argument(text))) == text:
            return
        self.given.append(json.dumps(text))
        self._values.update(_secrets_in_argument(text))
        self._phrases |= dict(zip((text, *_quoted(text)), (hidden, *_quoted(hidden)), strict=True))

    def _learn_entry(self, name: str, value: Json, depth: int) -> None:
        if not is_secret(name, value) or (isinstance(value, str) and value == HIDDEN):
            self._learn(value, depth)
            return
        self.given.append(as_json := json.dumps(value, default=str, skipkeys=True))
        self._entries.setdefault(name, set()).add(as_json)
        self._values.update(part for text in leaves(value) for part in (text, *_after_label(text)))
        for shown, hidden in ((repr(value), repr(HIDDEN)), (as_json, json.dumps(HIDDEN))):
            for lead in (f"{name}=", f"{name!r}: ", f"{json.dumps(name)}: "):
                self._phrases[lead + shown] = lead + hidden


@cache
def _kinds_of_fields(owner: type) -> dict[str, str | None]:
    """Map each field of a dataclass to `GIVEN`, `PRINTED`, `_OURS` or None, by its type."""
    kinds: dict[str, str | None] = {}
    for name, hint in get_type_hints(owner, include_extras=True).items():
        marks = getattr(hint, "__metadata__", [None])
        kinds[name] = _OURS if get_origin(hint) is Literal else marks[0]
    return kinds


def _is_name_of_next(before: Json, value: Json, length: int) -> bool:
    """Return whether an item of a list names the next, as a flag or the start of a pair does."""
    if not isinstance(before, str) or "=" in before or str(value)[:2] == "--":
        return False
    is_list_of_fields = before in ("token", "key", "secret") and is_plain(str(value))
    return before.startswith("-") or (length == 2 and not is_list_of_fields)


def _secrets_in_argument(text: str) -> Iterator[str]:
    """Yield an argument's secrets, and the parts that a program might print on their own."""
    for start, end in patterns.in_argument(text):
        secret, name = text[start:end], re.search(r"[?&#]([^=&#]*)=$", text[:start])
        if name and not is_secret(name[1], secret) and re.fullmatch("[a-z_-]+", secret):
            continue  # A plain word in a query is hidden there only.
        yield from (secret, unquote(secret), *_after_label(unquote(secret)))


def _after_label(secret: str) -> list[str]:
    """Return the password of `user:password`, or the token of `Bearer token`."""
    return re.split(r":|(?<=Bearer) |(?<=Basic) |(?<=Token) ", secret, maxsplit=1)[1:]


def _quoted(text: str) -> tuple[str, str]:
    return repr(text), json.dumps(text)


def _spellings(secret: str) -> set[str]:
    """Return the forms in which a secret may be printed: plain, escaped, URL-quoted or by line."""
    raw = secret.encode(errors="replace")
    escaped = (literal[1:-1] for literal in (*_quoted(secret), repr(raw)[1:]))
    return {
        secret,
        *secret.splitlines(),
        *escaped,
        quote(raw, safe=""),
        quote(raw),
        quote_plus(raw),
    }


def _secret_spans(secret: str, text: str) -> Iterator[Span]:
    """Find a secret, or as much of its start or end as a message has kept."""
    size = len(secret) if _URL_START.match(secret) else min(len(secret), FRAGMENT)
    for start in _occurrences(secret[:size], text):
        yield start, start + _common_prefix_length(secret, text[start : start + len(secret)])
    for end in (position + size for position in _occurrences(secret[-size:], text)):
        before_end = text[max(end - len(secret), 0) : end]
        yield end - _common_prefix_length(secret[::-1], before_end[::-1]), end


def _common_prefix_length(first: str, second: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def _occurrences(part: str, text: str) -> Iterator[int]:
    position = -1
    while (position := text.find(part, position + 1)) >= 0:
        yield position
