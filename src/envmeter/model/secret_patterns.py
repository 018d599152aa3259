"""Recognises secrets by the name that they are given, by their place in a URL, or by their form."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ANYWHERE = re.compile("secrets?|passw(or)?ds?|passphrase|credentials?|apikeys?")
_AT_THE_END = re.compile(
    r".*(token|secret|password|(api|access|private)key)|keys?|pass|pwd?|creds"
    r"|auth(orization)?|bearer|cookies?|jwt|dsn|sig(nature)?"
)
_OF_A_VARIABLE = re.compile("token|key|auth")
_ABOUT_IT = {"file", "path", "dir", "length", "name", "type"}
"""With one of these at its end, a name holds something about a secret, and not the secret."""
_HARMLESS_KINDS = {
    *("eos", "bos", "eot", "pad", "unk", "sep", "cls", "mask", "stop", "start", "end", "think"),
    *("obs", "observation", "action", "reward", "done", "info", "state", "goal", "image", "pixel"),
    *("sort", "prompt", "question", "answer", "text", "input", "output", "label", "in", "out"),
}
"""Before `token` or `key`, these name a word of a vocabulary or an entry of a dict."""

_SCHEME = r"[a-z][a-z\d+.-]{0,30}://"
_URL_IN_TEXT = re.compile(r"(?<=[a-z\d]://)\S+", re.I)
_WHOLE_URL = re.compile(rf"(?:[\w.:-]{{1,60}}[=:])?{_SCHEME}(.+)", re.I | re.S)
_QUERY_IN_TEXT = re.compile(r"(?<=[?&#;])(?:([^=&#\"']*)=)?([^&#\"'<>]+)")
_WHOLE_QUERY = re.compile(r"(?<=[?&#])(?:([^=&#]*)=)?([^&#]+)")
_PLAIN_VALUE = re.compile(r"-?\d{1,5}(\.\d+)?|true|false", re.I)
_PLAIN_NAME = re.compile(
    "task|level|split|seed|name|version|map|mode|lang|index|env|game|difficulty|format|model", re.I
)
_RANDOM_SEGMENT = re.compile(r"(?<=/)(?=\w*[a-z])(?=\w*[A-Z])(?=\w*\d)[^\W_]{24,}(?![^/])")

_NAME = r"(?<![\w.-])(?P<name>[\w.+-]{1,80})"
_QUOTED = r"""(?P<quote>["'])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\])+)(?P=quote)"""
_ASSIGNMENT = re.compile(rf"""{_NAME}\\?["']?(?P<sign>=| = |: ?| )(?=({_QUOTED}|(?P<bare>\S+)))""")
_WHOLE_ASSIGNMENT = re.compile(rf"{_NAME}(?:=|: )(.+)", re.S)
_FORMS = re.compile(
    r"(?<=\b[Bb]earer )[\w.~+/=-]{8,}|(?<=\bBasic )(?=\S*[\d=])[A-Za-z\d+/=]{8,}"
    r"|\b(?:sk-|hf_|gh[pousr]_|github_pat_|glpat-|xox[abps]-)(?=[\w-]*[A-Z\d])[\w-]{16,}"
    r"|\bA[KS]IA[A-Z\d]{16}\b|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?<=PRIVATE KEY-----\n)[^-]+"
)


def is_secret_name(name: str, *, of_variable: bool = False) -> bool:
    *before, last = words = [each.lower() for each in _WORD.findall(name[:200])] or [""]
    is_harmless = last in ("token", "key", "keys") and _HARMLESS_KINDS.intersection(before[-1:])
    if is_harmless or (before and last in _ABOUT_IT):
        return False
    anywhere = (_ANYWHERE, _OF_A_VARIABLE) if of_variable else (_ANYWHERE,)
    if of_variable and last in ("pwd", "pw"):  # The shell's own PWD and OLDPWD.
        return bool(before)
    return bool(_AT_THE_END.fullmatch(last)) or any(p.fullmatch(w) for p in anywhere for w in words)


def in_output(text: str) -> Iterator[Span]:
    """Find secrets in free text. A line of source code, such as `token = next(it)`, has none."""
    for url in _URL_IN_TEXT.finditer(text) if "://" in text else ():
        yield from _in_url(url[0], url.start(), _QUERY_IN_TEXT)
    yield from (each.span() for each in _FORMS.finditer(text))
    for match in _assignments(text):
        value = match["bare"]
        if value is None:
            yield match.span("quoted")
        elif match["name"].startswith("-") or _looks_random(value):
            yield match.span("bare")


def in_argument(text: str) -> Iterator[Span]:
    """Find secrets in one value that the user gave, where a space or a quote ends nothing."""
    yield from in_output(text)
    yield from (m.span("bare") for m in _assignments(text) if m["bare"] and m["sign"] != " = ")
    if url := _WHOLE_URL.fullmatch(text):
        yield from _in_url(url[1], url.start(1), _WHOLE_QUERY)
    if (whole := _WHOLE_ASSIGNMENT.fullmatch(text)) and is_secret_name(whole["name"]):
        yield whole.span(2)


def _assignments(text: str) -> Iterator[re.Match[str]]:
    """Only a flag takes its value after a space, and only a header or a dict after a colon."""
    for match in _ASSIGNMENT.finditer(text):
        sign, value = match["sign"], match["bare"] or ""
        is_flag = match["name"].startswith("--") and not value.startswith("-")
        fits = is_flag if sign == " " else sign != ":" or match[0][-2] in "\"'"
        in_query = text.endswith(("?", "&"), 0, match.start())
        if fits and not in_query and is_secret_name(match["name"]):
            yield match


def _looks_random(value: str) -> bool:
    return len(value) >= 8 and bool(re.search(r"\d", value)) and not re.search(r"[(\[]", value)


def _in_url(rest: str, offset: int, query: re.Pattern[str]) -> Iterator[Span]:
    """`rest` follows the scheme. A password may hold anything, so the last @ ends it."""
    user, at, _ = rest.rpartition("@")
    host = 0
    if at and (not re.search("[/?#]", user) or re.match("[^/?#]*:", user)):
        yield offset, offset + len(user)
        host = len(user) + 1
    path_end = min((rest + "?#").index(mark, host) for mark in "?#")
    segments = _RANDOM_SEGMENT.finditer(rest, host, path_end)
    yield from ((offset + each.start(), offset + each.end()) for each in segments)
    for part in query.finditer(rest, path_end):
        name, value = part[1] or "", part[2].rstrip(".,:)")
        is_plain = _PLAIN_VALUE.fullmatch(value) or (
            _PLAIN_NAME.fullmatch(name) and len(value) < 24
        )
        if is_secret_name(name) or not is_plain:
            yield offset + part.start(2), offset + part.end(2)
