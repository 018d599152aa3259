"""Learns from a few right answers in which format a grader accepts them."""

import inspect
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from envmeter.adapters.rewards.calls import Call
from envmeter.adapters.rewards.columns import Row, cell, text_in
from envmeter.adapters.text import answers
from envmeter.adapters.text.answers import Form
from envmeter.adapters.text.code_replies import is_code
from envmeter.errors import Unsupported, UsageError

EXAMPLES = 3
MOST_CONFIRMED = 6
"""Of the formats in which right answers score best, so many are also tried with wrong ones."""
_THINKING = "<think>\nLet me see.\n</think>\n"
_MARKUP = (
    ("", ""),
    ("#### ", ""),
    ("Answer: ", ""),
    ("\\boxed{", "}"),
    ("<answer>", "</answer>"),
    ("<answer>\n", "\n</answer>"),
    ("<answer>\\boxed{", "}</answer>"),
    ("ANSWER: ", ""),
    ("The answer is ", ""),
)
_CODE_MARKUP = (("```python\n", "\n```"), ("", ""), ("<code>\n", "\n</code>"))
_TAG = re.compile(r"<(\w{2,20})>(?=.*</\1>)", re.DOTALL)
_LABEL = re.compile(r"\b((?:final )?(?:answer|result|solution|output)|final):", re.IGNORECASE)


@dataclass(frozen=True)
class Format:
    before: str = ""
    after: str = ""
    unwraps: bool = False
    """Whether only the answer itself is taken from a cell that holds a whole worked solution."""
    variant: int = 0
    """The `Call.variant` that the grader works with."""
    is_accepted: bool = False
    """Whether right answers in this format earn more than wrong ones."""
    reward: float | None = None
    """For a format that is not accepted, what right answers earn in it."""

    def of(self, answer: str) -> Form:
        """Write a dataset's answer in this format."""
        if self.unwraps:
            return Form(self.before, answers.form_of(answer).core, self.after)
        return answers.form_of(answer) if not self.before else Form(self.before, answer, self.after)

    def __str__(self) -> str:
        return f"{self.before}ANSWER{self.after}"


def learn(call: Call, rows: Sequence[Row], heartbeat: Callable[[], None]) -> Format:
    """Return the format in which right answers earn most, and more than wrong ones.

    If there is none, return the best-scoring one. If every call raises, so does this.
    """
    trial = _Trial(call, rows, heartbeat)
    ranked: list[tuple[float, Format]] = []
    for variant in range(call.variants):
        formats = list(_candidates(trial.answers, trial.hints, variant))
        scored = sorted(((trial.right(f), f) for f in formats), key=lambda pair: -pair[0])
        for right, format in scored[:MOST_CONFIRMED]:
            if math.isfinite(right) and right > trial.wrong(format):
                return replace(format, is_accepted=True)
        ranked += scored[:1]
    best, format = max(ranked, key=lambda pair: pair[0])
    if best == -math.inf and trial.first_error:
        raise trial.first_error
    return replace(format, reward=best if math.isfinite(best) else None)


class _Trial:
    def __init__(self, call: Call, rows: Sequence[Row], heartbeat: Callable[[], None]) -> None:
        self._call, self._heartbeat = call, heartbeat
        pairs = [(row, text_in(cell(row, call.columns.answer))) for row in rows]
        self.answers = [answer for _, answer in pairs if answer]
        answered = [(row, answer) for row, answer in pairs if answer]
        self._examples = answered[:EXAMPLES] or [(rows[0], "0")]
        self.hints = (str(call.begin(rows[0])), _source_of(call.grader))
        self.first_error: Exception | None = None

    def right(self, format: Format) -> float:
        return self._mean(format, lambda form: form.text)

    def wrong(self, format: Format) -> float:
        others = [format.of(answer).core for answer in self.answers]
        return self._mean(
            format, lambda form: form.holding(answers.wrong_for(form.core, others)[0])
        )

    def _mean(self, format: Format, reply: Callable[[Form], str]) -> float:
        """Return the mean reward of the examples that could be graded, or minus infinity."""
        self._call.variant, rewards = format.variant, []
        for row, answer in self._examples:
            self._heartbeat()
            try:
                self._call.begin(row)
                rewards.append(self._call.grade(reply(format.of(answer))).reward or 0.0)
            except (UsageError, Unsupported):
                raise
            except Exception as error:
                self.first_error = self.first_error or error
        return fmean(rewards) if rewards and not math.isnan(sum(rewards)) else -math.inf


def _candidates(right: list[str], hints: tuple[str, str], variant: int) -> Iterator[Format]:
    """Yield the formats to try. Of those that earn the same, the first is taken."""
    prompt, both = hints[0], "\n".join(hints)
    markup = list(_CODE_MARKUP if any(map(is_code, right[:EXAMPLES])) else _MARKUP)
    tags = [tag for tag in dict.fromkeys(_TAG.findall(both[:20_000])) if tag != "think"][:4]
    markup += [(f"<{tag}>", f"</{tag}>") for tag in tags]
    markup += [(f"{label}: ", "") for label in dict.fromkeys(_LABEL.findall(both))][:4]
    # The format that the prompt asks for is the one that a model will write.
    markup = sorted(dict.fromkeys(markup), key=lambda m: not (m[0] and m[0].strip() in prompt))
    leads = ["", _THINKING]
    leads += [f"<{t}>\nLet me see.\n</{t}>\n" for t in tags if t.startswith(("reason", "think"))]
    is_wrapped = any(answers.form_of(answer).before for answer in right[:EXAMPLES])
    for lead in leads:
        for before, after in markup:
            for unwraps in (True, False) if is_wrapped else (False,):
                yield Format(lead + before, after, unwraps, variant)


def _source_of(grader: Any) -> str:
    """Return the source of the grader's module, in which its markup is likely to stand."""
    first = grader[0] if isinstance(grader, Sequence) else grader
    with suppress(OSError, TypeError):
        return inspect.getsource(inspect.getmodule(first) or first)
    return ""
