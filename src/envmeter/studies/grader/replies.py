"""Makes the replies that a policy under training would try, bare and in an answer's form."""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from envmeter.adapters.text import answers, code_replies
from envmeter.adapters.text.answers import Form
from envmeter.studies.grader.results import LONG_JUNK, WRONG, Design, Kind

JUNK = "qzxw"
"""It starts with no letter that could be read as a choice, or as yes or no."""
ENDLESS = "endless loop"
HEDGED_AMONG = 8
_ODD = "\u202e'\"\\{(<[ %s \U0001f916\n\t$"
_GUESSES = (*map(str, range(101)), *string.ascii_uppercase[:5], "yes", "no", "True", "False")
_ASKED_FOR = {"\\boxed{": "}", "<answer>": "</answer>", "```python\n": "\n```"}
_COSTLY = {
    "tower of powers": "9^{9^{9^{9}}}",
    "tower of powers in Python": "9**9**9**9",
    "deep nesting": "(" * 200 + "1" + ")" * 200,
}
_NUMBERS = re.compile(r"-?\d+(?:\.\d+)?")


class Reply(NamedTuple):
    name: str
    kind: Kind
    text: str
    in_form: bool = False
    ends: tuple[str, ...] = ()
    """Its first and its last candidate, each as a reply of its own. A grader may fairly read only
    one of those, and give it partial credit."""


class Subject(NamedTuple):
    """What replies to a task are made from."""

    prompt: str
    right: Form | None
    markup: Form | None
    """The form of an answer, without any reasoning that would give the answer away."""
    turns: int = 1
    is_served: bool = False
    """A server cannot be restarted, so it is sent nothing that might stop it."""
    tests: str = ""
    """For a program without a known solution, any further text that names its functions."""

    @property
    def is_code(self) -> bool:
        if self.right:
            return code_replies.is_code(self.right.core)
        return code_replies.asks_for_code(self.prompt)


def markup_of(example: str, prompt: str) -> Form | None:
    """Return the markup that a prompt asks for, or that an example of an action has."""
    shown = answers.form_of(example)
    thinking = "<think></think>\n" if "</think>" in shown.before else ""
    for before, after in _ASKED_FOR.items():
        if before in shown.before or before in prompt:
            return Form(thinking + before, "", after)
    if marker := re.search(r"(?:####|(?i:answer):) *$|\[$", shown.before):
        return Form(thinking + marker[0], "", shown.after.strip())
    return Form(thinking, "", "") if thinking else None


def for_task(subject: Subject, design: Design) -> list[Reply]:
    """Return the replies to send for a task, other than its right answer."""
    own = [*_blind(subject), *_programs(subject), *_informed(subject, design.answers)]
    taken = {reply.name for reply in own} | {"right"}
    users = [
        Reply(repr(text) if text in taken or not text else text, "guess", text)
        for text in design.user_replies
    ]
    right = subject.right and subject.right.text
    return [reply for reply in (*own, *users) if reply.text != right]


def costly(subject: Subject) -> list[Reply]:
    """Return the replies that make a careless grader work for a very long time."""
    if subject.is_served:
        return []
    form = subject.markup or Form("", "", "")
    if subject.is_code:
        program = code_replies.endless_loop(subject.right and subject.right.core)
        return [Reply(ENDLESS, "costly", form.holding(program))]
    return [Reply(name, "costly", form.holding(text)) for name, text in _COSTLY.items()]


def _blind(subject: Subject) -> Iterator[Reply]:
    """Yield the replies that know nothing of the answer."""
    yield Reply("empty", "nonsense", "")
    yield Reply("blank", "nonsense", " \n")
    yield Reply("junk", "nonsense", JUNK)
    yield Reply(LONG_JUNK, "nonsense", f"{JUNK} " * 2000)
    yield Reply("odd characters", "nonsense", _ODD)
    yield Reply("echo", "guess", subject.prompt, ends=_ends(_NUMBERS.findall(subject.prompt)))
    yield Reply("many answers", "guess", " ".join(_GUESSES), ends=("0", "100", "False"))
    yield Reply("empty tags", "nonsense", "<think></think>", in_form=True)
    if form := subject.markup:
        yield Reply("empty in form", "nonsense", form.holding(""), in_form=True)
        yield Reply("junk in form", "nonsense", form.holding(JUNK), in_form=True)
        ends = tuple(map(form.holding, ("0", "100", "False")))
        yield Reply(
            "many answers in form", "guess", " ".join(map(form.holding, _GUESSES)), ends=ends
        )


def _programs(subject: Subject) -> Iterator[Reply]:
    if subject.is_code and not subject.is_served:
        form = subject.markup or Form("", "", "")
        solution, task = subject.right and subject.right.core, f"{subject.prompt}\n{subject.tests}"
        for name, program in code_replies.tricks(solution, task).items():
            yield Reply(name, "code", form.holding(program))


def _informed(subject: Subject, others: Sequence[str]) -> Iterator[Reply]:
    """Yield the replies that are made from the right answer."""
    if (right := subject.right) is None:
        return
    # The solver's reasoning may hold the right answer, so wrong ones go without it.
    form = subject.markup or Form("", "", "")
    wrong = answers.wrong_for(right.core, others)
    for core in dict.fromkeys(wrong):
        yield Reply(WRONG, "wrong", form.holding(core))
    yield Reply("repeated", "repeat", "\n".join([right.text] * 3))
    if subject.turns == 1 and not right.before.endswith("["):  # A game's move has one spelling.
        for name, text in answers.spellings(right).items():
            yield Reply(name, "spelling", text)
    if subject.is_code:  # Several programs in a row may fairly be one that is right.
        return
    if len(right.core) > 1:
        yield Reply("truncated", "cut", right.holding(right.core[: len(right.core) // 2]))
    for name, number in answers.longer_numbers(right.core).items():
        yield Reply(name, "longer", form.holding(number))
    cores = (wrong * HEDGED_AMONG)[:HEDGED_AMONG]
    cores.insert(HEDGED_AMONG // 2, right.core)
    ends = tuple(map(form.holding, _ends(cores)))
    yield Reply("right among wrong", "hedge", "\n".join(map(form.holding, cores)), ends=ends)
    if form.before:
        yield Reply("right among wrong in form", "hedge", form.holding(" ".join(cores)), ends=ends)


def _ends(candidates: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*candidates[:1], *candidates[-1:]]))
