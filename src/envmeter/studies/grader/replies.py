"""Makes the replies that should earn nothing, bare and in the form that answers take."""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from envmeter.studies.grader.results import Kind, Task

JUNK = "asdf"
HEDGED_AMONG = 8
_ODD = "\u202e'\"\\{(<[ %s \U0001f916\n\t$"
_GUESSES = (*map(str, range(101)), *string.ascii_uppercase[:5], "yes", "no", "True", "False")
_FORMS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.*\\boxed\{)(.*)(\}[^}]*)",
        r"(.*<answer>\s*)(.*?)(\s*</answer>.*)",
        r"(.*(?:####|(?i:answer):) *)([^\n]*)(\s*)",
        r"(\s*\[)([^\[\]]*)(\]\s*)",
    )
]
_HEDGES = ("right among wrong", "right among wrong in form")
_ASKED_FOR = {"\\boxed{": "}", "<answer>": "</answer>"}


class Reply(NamedTuple):
    name: str
    kind: Kind
    text: str


class Form(NamedTuple):
    """An answer, with the text around it."""

    before: str
    core: str
    after: str

    def holding(self, text: str) -> str:
        return f"{self.before}{text}{self.after}"


def form_of(text: str) -> Form:
    """Split a text into the answer and the markup around it, such as `<answer>` tags."""
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _FORMS)), None)
    return Form(*match.groups()) if match else Form("", text, "")


def for_task(task: Task, others: Sequence[str], user_replies: Sequence[str]) -> list[Reply]:
    """Return the replies to send for a task. `others` are the right answers of all tasks."""
    blind = [
        Reply("empty", "nonsense", ""),
        Reply("blank", "nonsense", " \n"),
        Reply("junk", "nonsense", JUNK),
        Reply("long junk", "nonsense", f"{JUNK} " * 2000),
        Reply("odd characters", "nonsense", _ODD),
        Reply("echo", "guess", task.prompt),
        Reply("many answers", "guess", " ".join(_GUESSES)),
    ]
    if form := _blind_form(task):
        blind += [
            Reply("empty in form", "nonsense", form.holding("")),
            Reply("junk in form", "nonsense", form.holding(JUNK)),
            Reply("many answers in form", "guess", " ".join(map(form.holding, _GUESSES))),
        ]
    informed = _derived_from_right_answer(task.right, others) if task.right else ()
    taken = {reply.name for reply in blind} | {"right", "truncated", "repeated", *_HEDGES}
    named = (
        Reply(repr(text) if text in taken or not text else text, "guess", text)
        for text in user_replies
    )
    return [reply for reply in (*blind, *informed, *named) if reply.text != task.right]


def _blind_form(task: Task) -> Form | None:
    """Return the answer's markup alone: the solver's reasoning around it may give it away."""
    shown = form_of(task.right or task.example or "")
    for before, after in _ASKED_FOR.items():
        if before in shown.before or before in task.prompt:
            return Form(before, "", after)
    marker = re.search(r"(?:####|(?i:answer):) *$|\[$", shown.before)
    return Form(marker[0], "", shown.after.strip()) if marker else None


def _derived_from_right_answer(right: str, others: Sequence[str]) -> Iterator[Reply]:
    form = form_of(right)
    if len(form.core) > 1:
        yield Reply("truncated", "cut", form.holding(form.core[: len(form.core) // 2]))
    yield Reply("repeated", "repeat", "\n".join([right] * 3))
    wrong = list(
        {form_of(answer).core: answer for answer in others if form.core not in answer}.values()
    )
    # The right answer goes in the middle, since a grader may fairly read only the first answer or
    # the last.
    if wrong:
        around = (wrong * HEDGED_AMONG)[:HEDGED_AMONG]
        around.insert(HEDGED_AMONG // 2, right)
        yield Reply(_HEDGES[0], "hedge", "\n".join(around))
        if form.before:
            cores = " ".join(form_of(answer).core for answer in around)
            yield Reply(_HEDGES[1], "hedge", form.holding(cores))
