"""Decides from a value's name, and from the value itself, whether it is a secret.

A name alone is not enough: `api_key` opens an account, `door_key` opens a door in a maze, and
`num_keys` counts them. Only some names hide whatever they hold. The rest hide what is neither a
count, nor a flag, nor plain words.
"""

import re
from collections.abc import Iterator

from envmeter.model.codec import Json

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ALWAYS_SECRET = re.compile(
    r".*passw(or)?ds?|passphrase|credentials?|creds|authorization|jwt|dsn"
    r"|.*(api|access|auth|private|secret)(keys?|token)"
)
_SOMETIMES_SECRET = re.compile(
    r".*(token|secret|key)s?|auth|pass|pwd?|pat|bearer|cookies?|sig(nature)?"
)
_ACCOUNT = re.compile(
    "api|access|private|secret|auth|oauth|bearer|refresh|client|signing|encryption|licen[cs]e|ssh"
    "|admin|root|login|db|database|smtp|redis|mysql|postgres|proxy|service|subscription|webhook"
    "|openai|openrouter|anthropic|claude|gemini|google|azure|aws|gcp|hf|huggingface|wandb|comet"
    "|neptune|mlflow|github|gh|gitlab|slack|together|groq|mistral|cohere|deepseek|kaggle"
)
"""Beside `key` or `token`, such a word says that it opens an account."""
_RUN_TOGETHER = re.compile(f"(?:{_ACCOUNT.pattern})(?:key|token|secret|pass)")
_SAYS_NOTHING = re.compile("value|val|string|str|header|x|my|prod|production|dev|staging|test")
_COUNT_OR_SWITCH = re.compile("n|num|number|count|max|min|total|tokens|use|has|is|no|needs?|per")
_QUANTITY = re.compile("budget|limit|rate|ratio|reward|bonus|cost|seed|steps|prob|weight")
_PROPERTY = re.compile("file|path|dir|folder|length|len|size|name|type|mode|env|var|ttl|timeout")
"""A name that ends in one of these holds something about a secret, such as where it is."""
_VOCABULARY_OR_ENTRY = re.compile(
    "eos|bos|eot|pad|unk|sep|cls|mask|stop|start|end|think|special|rng|prng|random"
    "|obs|observation|action|reward|done|info|state|goal|image|pixel|filter|sort"
    "|prompt|question|answer|text|input|output|label|in|out"
)
"""Before `token` or `key`, these name a word of a vocabulary or an entry of a dict."""

_FLAG = re.compile("|true|false|yes|no|on|off|none|null", re.I)
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
_SMALL_NUMBER = re.compile(r"-?\d{1,6}(\.\d+)?(e[+-]?\d+)?")
_SEPARATOR = re.compile(r"[\s_./,:~<>|\[\]-]+")
_LETTERS = r"[a-z]{1,14}|[A-Z]{1,14}|(?:[a-z]{2,14})?(?:[A-Z][a-z]{2,13}){1,5}"
_PLAIN_PIECE = re.compile(rf"|\d{{1,5}}|{_LETTERS}")
_NUMBERED_PIECE = re.compile(rf"(?:{_LETTERS})\d{{1,2}}[a-z]?|\d{{1,3}}(?:[a-zA-Z]|x\d{{1,3}})")
"""As in `camera1`, `robot0_eef_pos`, `gpt-4o` and `DoorKey-5x5`."""
_UNPRONOUNCEABLE = re.compile("[b-df-hj-np-tv-xz]{6}", re.I)
_SHORTEST_OPAQUE = 6


def is_secret(name: str, value: Json) -> bool:
    """Return whether a value, which may be a list or a dict, must be hidden under this name."""
    words = [word.lower() for word in _WORD.findall(name[:200])]
    marks = [word for word in words if _suggests_secret(word)]
    texts = [text for text in leaves(value) if not _FLAG.fullmatch(text)]
    if not marks or not texts:
        return False

    is_quantity = any(map(_COUNT_OR_SWITCH.fullmatch, words))
    if (is_quantity or _QUANTITY.fullmatch(words[-1])) and all(map(_NUMBER.fullmatch, texts)):
        return False
    if not is_quantity and not _PROPERTY.fullmatch(words[-1]):
        if _opens_an_account(words):
            return True
        stands_alone = all(map(_SAYS_NOTHING.fullmatch, set(words) - set(marks)))
        if stands_alone and not all(map(_is_key, marks)):  # Examples are `token` and `auth_header`.
            return not all(map(_SMALL_NUMBER.fullmatch, texts))
    before_mark = words[: words.index(marks[0])]
    if before_mark and _VOCABULARY_OR_ENTRY.fullmatch(before_mark[-1]):
        return False
    names_something = _is_key(marks[-1]) or bool(_PROPERTY.fullmatch(words[-1]))
    return not all(is_plain(text, may_be_numbered=names_something) for text in texts)


def is_plain(text: str, *, may_be_numbered: bool = False) -> bool:
    """Return whether a text is a small number, or words that a person would choose as a name."""
    if len(text) < _SHORTEST_OPAQUE or _SMALL_NUMBER.fullmatch(text):
        return True
    is_passphrase = text.count("-") >= 2 and "/" not in text and not may_be_numbered
    if is_passphrase or _UNPRONOUNCEABLE.search(text):
        return False
    return all(
        _PLAIN_PIECE.fullmatch(piece) or (may_be_numbered and _NUMBERED_PIECE.fullmatch(piece))
        for piece in _SEPARATOR.split(text)
    )


def leaves(value: Json) -> Iterator[str]:
    """Yield the texts and numbers in a value, at any depth, as text."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _is_key(mark: str) -> bool:
    return mark.endswith(("key", "keys"))


def _suggests_secret(word: str) -> bool:
    """Return whether a word of a name suggests a secret, as `token` does."""
    return bool(_ALWAYS_SECRET.fullmatch(word) or _SOMETIMES_SECRET.fullmatch(word))


def _opens_an_account(words: list[str]) -> bool:
    """Return whether the words name a credential: one, as `password`, or two, as `api key`."""
    if any(_ALWAYS_SECRET.fullmatch(word) or _RUN_TOGETHER.fullmatch(word) for word in words):
        return True
    owners = [word for word in words if _ACCOUNT.fullmatch(word)]
    return any(_suggests_secret(word) and word != owner for owner in owners for word in words)
