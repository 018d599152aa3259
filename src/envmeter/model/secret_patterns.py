"""Finds secrets in text: after a name, by their place in a URL, or by their form."""

import re
from collections.abc import Iterable, Iterator

from envmeter.model.secret_names import is_secret

HIDDEN = "***"
Span = tuple[int, int]

_SCHEME = r"[a-z][a-z\d+.-]{0,30}://"
_URL_IN_TEXT = re.compile(r"(?<=[a-z\d]://)\S+", re.I)
_WHOLE_URL = re.compile(rf"(?:[\w.:-]{{1,60}}[=:])?{_SCHEME}(.+)", re.I | re.S)
_QUERY_IN_TEXT = re.compile(r"(?<=[?&#;])(?:([^=&#\"']*)=)?([^&#\"'<>]+)")
_WHOLE_QUERY = re.compile(r"(?<=[?&#])(?:([^=&#]*)=)?([^&#]+)")
_PLAIN_VALUE = re.compile(r"-?\d{1,5}(\.\d+)?|true|false", re.I)
_PLAIN_NAME = re.compile(
    "task|level|split|seed|name|version|map|mode|lang|index|env|game|difficulty|format|model", re.I
)
_PORT_AND_PATH = re.compile(r"[^/?#:]*:\d{1,5}/([^?#]*/)?")
"""Matches a port and a path before an @, as in `host:8000/@scope`, which is not a login."""
_SECRET_IN_QUERY = ("key", "token", "auth", "sig", "signature", "pass", "secret")
_RANDOM_SEGMENT = re.compile(r"(?<=/)(?=\w*[a-z])(?=\w*[A-Z])(?=\w*\d)[^\W_]{24,}(?![^/])")

_HOST = r"(?!sha256:|v?\d+(?:\.\d+){0,2}(?![\w.]))[\w\[][\w.:-]"
"""What follows the @ of `user:password@host`. A digest or a version makes it `name:tag@1.2`."""
_LOGIN_IN_TEXT = re.compile(rf"(?<![\w.+:/-])([\w.+-]{{0,80}}:(?!//)[^\s'\"]{{1,200}})@{_HOST}")
_WHOLE_LOGIN = re.compile(rf"(?:[\w.-]{{1,60}}=)?([\w.+-]{{0,80}}:\S.*)@{_HOST}[^@\s]*", re.S)

_NAME = r"(?<![\w.-])(?P<name>[\w.+-]{1,80})"
_QUOTED = r"""(?P<quote>["'])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\])+)(?P=quote)"""
_ASSIGNMENT = re.compile(rf"""{_NAME}\\?["']?(?P<sign>=| = |: ?| )(?=({_QUOTED}|(?P<bare>\S+)))""")
_WHOLE_ASSIGNMENT = re.compile(rf"{_NAME}(?:=|: )(.+)", re.S)
_ITEM = re.compile(r"[^\s,:'\"\[\]{}]+")
_SOURCE_IN_TRACEBACK = re.compile(r"^    \S.*", re.M)
_LONG_LITERAL = re.compile(r"""(["'])(\w[\w+/=:.-]{11,})(?=\1)""")
_RANDOM_RUN = re.compile(r"(?:[A-Za-z]{1,12}\d{1,12}){3}|^[\da-f]{8}-[\da-f-]{27}$")
_NAMED_LITERAL = re.compile(
    rf"""{_NAME}(?=(?:["']\]? *[,=]|: *[\w.|\[\] ]{{1,40}}=| *[!=]?=|["']: ) *[bru]?{_QUOTED})"""
)
"""Matches a name and its literal, as in `env["KEY"] = "x"`, `getenv("KEY", "x")`, `key: str = "x"`
and `key == b"x"`."""
_FORMS = re.compile(
    r"(?<=\b[Bb]earer )[\w.~+/=-]{8,}|(?<=\bBasic )(?=\S*[\d=])[A-Za-z\d+/=]{8,}"
    r"|\b(?:sk-|hf_|gh[pousr]_|github_pat_|glpat-|xox[abps]-)(?=[\w-]*[A-Z\d])[\w-]{16,}"
    r"|\bA[KS]IA[A-Z\d]{16}\b|\bAIza[\w-]{35}|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?:(?<=\s-u )|(?<=--user )|(?<=--user=))(?!\d+:\d+)[\w.@+-]+:(?!//)[^\s'\"]+"
    r"|(?<=PRIVATE KEY-----\n)[^-]+"
)


def in_output(text: str) -> Iterator[Span]:
    """Find secrets in free text, such as a log, an exception's message or a traceback."""
    for url in _URL_IN_TEXT.finditer(text) if "://" in text else ():
        yield from _in_url(url[0], url.start(), _QUERY_IN_TEXT)
    yield from (login.span(1) for login in _LOGIN_IN_TEXT.finditer(text))
    yield from (form.span() for form in _FORMS.finditer(text))
    for match in _secret_assignments(text):
        if match["bare"] is None:
            yield match.span("quoted")
        elif match["name"].startswith("-") or _looks_like_value(match["bare"]):
            yield match.span("bare")
    for line in _SOURCE_IN_TRACEBACK.finditer(text):
        yield from _in_literals(text, *line.span())


def hide_in_output(text: str) -> str:
    """Hide the secrets of an exception's message, before it is quoted within other text."""
    return without(text, in_output(text))


def hide_in_source(line: str) -> str:
    """Hide the secrets in a line of source code. One such as `token = next(it)` has none."""
    return without(line, [*in_output(line), *_in_literals(line, 0, len(line))])


def in_argument(text: str) -> Iterator[Span]:
    """Find secrets in one value that the user gave, where a space or a quote ends nothing."""
    yield from in_output(text)
    yield from (
        m.span("bare") for m in _secret_assignments(text) if m["bare"] and m["sign"] != " = "
    )
    if url := _WHOLE_URL.fullmatch(text):
        yield from _in_url(url[1], url.start(1), _WHOLE_QUERY)
    elif login := _WHOLE_LOGIN.fullmatch(text):
        yield login.span(1)
    if (whole := _WHOLE_ASSIGNMENT.fullmatch(text)) and _is_whole_secret(whole["name"], whole[2]):
        yield whole.span(2)


def without(text: str, spans: Iterable[Span]) -> str:
    """Return the text with `HIDDEN` in place of these spans, which may overlap."""
    pieces, reached = [], -1
    for start, end in sorted(spans):
        if text.startswith(f"{HIDDEN} ", start):  # It was hidden before, and more text follows.
            continue
        if start > reached:
            pieces += [text[max(reached, 0) : start], HIDDEN]
        reached = max(reached, end)
    return "".join([*pieces, text[max(reached, 0) :]])


def _secret_assignments(text: str) -> Iterator[re.Match[str]]:
    """Yield the matches in which a secret's name is followed by its value.

    Only a flag takes its value after a space, and only a header or a dict after a colon.
    """
    for match in _ASSIGNMENT.finditer(text):
        sign, value = match["sign"], match["bare"] or match["quoted"]
        if sign == " ":
            fits = match["name"].startswith("--") and not value.startswith("-")
        else:
            fits = sign != ":" or match[0][-2] in "\"'"
        in_query = text.endswith(("?", "&"), 0, match.start())
        if match["bare"] and value[0] in "[{":  # A list or a dict is judged by what it holds.
            value = _ITEM.findall(value)
        elif match["bare"]:
            value = value.strip(",;)]}'\"\\") or value
        if fits and not in_query and is_secret(match["name"], value):
            yield match


def _is_whole_secret(name: str, value: str) -> bool:
    """Return whether `NAME=VALUE` is a secret.

    Only the value's first word is checked, since the rest may be a whole shell command.
    """
    first_word = value.split()[:1]
    return is_secret(name, _ITEM.findall(value) if value[0] in "[{" else first_word)


def _looks_like_value(value: str) -> bool:
    """Return whether unquoted text looks like a secret's value, and not like source code."""
    return len(value) >= 8 and bool(re.search(r"\d", value)) and not re.search(r"[(\[]", value)


def _in_literals(text: str, start: int, end: int) -> Iterator[Span]:
    """Find string literals of source code that look random, or that follow a secret's name."""
    for literal in _LONG_LITERAL.finditer(text, start, end):
        if _RANDOM_RUN.search(literal[2]):
            yield literal.span(2)
    for match in _NAMED_LITERAL.finditer(text, start, end):
        if is_secret(match["name"], match["quoted"]):
            yield match.span("quoted")


def _in_url(rest: str, offset: int, query: re.Pattern[str]) -> Iterator[Span]:
    """Find the secrets in a URL's login, path and query.

    `rest` is what follows the scheme, and starts at `offset` in the text. A password may hold any
    character, so the last @ ends it.
    """
    user, at, _ = rest.rpartition("@")
    host = 0
    may_be_login = not re.search("[/?#]", user) or re.match("[^/?#]*:", user)
    if at and may_be_login and not _PORT_AND_PATH.fullmatch(user):
        yield offset, offset + len(user)
        host = len(user) + 1
    path_end = min((rest + "?#").index(mark, host) for mark in "?#")
    segments = _RANDOM_SEGMENT.finditer(rest, host, path_end)
    yield from ((offset + segment.start(), offset + segment.end()) for segment in segments)
    for part in query.finditer(rest, path_end):
        name, value = part[1] or "", part[2].rstrip(".,:)")
        is_plain = _PLAIN_VALUE.fullmatch(value) or (
            _PLAIN_NAME.fullmatch(name) and len(value) < 24
        )
        if is_secret(name, value) or name.lower() in _SECRET_IN_QUERY or not is_plain:
            yield offset + part.start(2), offset + part.end(2)
