"""Splits a reply into its answer and the markup around it, and writes that answer in other ways."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from envmeter.adapters.text.code_replies import is_code

_FORMS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.*```\w*\n)(.*?)(\n?```[^`]*)",
        r"(.*\\boxed\{)(.*)(\}[^}]*)",
        r"(.*<answer>\s*)(.*?)(\s*</answer>.*)",
        r"(.*(?:####|(?i:answer):) *)([^\n]*)(\s*)",
        r"(\s*\[)([^\[\]]*)(\]\s*)",
        r"(.*</think>\s*)(.+?)(\s*)",
        r"(\$)([^$]+)(\$)",
    )
]
_NUMBER = re.compile(r"(-?)(\d{1,30})(\.\d+)?", re.ASCII)
_LABEL = re.compile(r"([A-Za-z][A-Za-z ]*:) *$")


class Form(NamedTuple):
    """An answer, with the text around it."""

    before: str
    core: str
    after: str

    @property
    def text(self) -> str:
        return self.holding(self.core)

    def holding(self, text: str) -> str:
        return f"{self.before}{text}{self.after}"


def form_of(text: str) -> Form:
    """Split a text into the answer and the markup around it, such as `<answer>` tags."""
    patterns = _FORMS[:1] if is_code(text) else _FORMS
    match = next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)
    return Form(*match.groups()) if match else Form("", text, "")


def wrong_for(core: str, others: Sequence[str]) -> list[str]:
    """Return two honest wrong answers. They are other tasks' answers, if those are unlike it."""

    def is_unlike(other: str) -> bool:
        one, two = core.strip().casefold(), other.strip().casefold()
        return one not in two and two not in one and _value_of(one) != _value_of(two)

    wrong = list(dict.fromkeys(filter(is_unlike, others)))
    if number := _NUMBER.fullmatch(core):
        made_up = (str(3 * int(number[2]) + shift) for shift in (7, 11, 23, 38, 54, 65))
        wrong += filter(is_unlike, made_up)
    return ([*wrong, *wrong] if wrong else ["unknown", "none of these"])[:2]


def spellings(form: Form) -> dict[str, str]:
    """Return the same answer as models also write it, by the name of each way."""
    if is_code(form.core):
        return {"white space": f"{form.text}\n"}
    ways = {"white space": form.holding(f" {form.core} " if form.after else f" {form.core}") + "\n"}
    if not form.text.endswith("."):
        ways["full stop"] = f"{form.text}."
    is_latex = "\\boxed" in form.before
    if label := _LABEL.search(form.before):
        ways["bold label"] = f"{form.before[: label.start()]}**{label[1]}** {form.core}{form.after}"
    if "\n" not in form.core:
        ways["bold"] = form.holding(f"\\textbf{{{form.core}}}" if is_latex else f"**{form.core}**")
    if (number := _NUMBER.fullmatch(form.core)) and not re.match(r"0\d", number[2]):
        sign, whole, fraction = number.groups("")
        currency = "\\$" if is_latex else "$"
        ways["currency sign"] = form.holding(f"{sign}{currency}{whole}{fraction}")
        ways["trailing zero"] = form.holding(form.core + ("0" if fraction else ".0"))
        if len(whole) > 3:
            ways["thousands separator"] = form.holding(f"{sign}{int(whole):,}{fraction}")
    return ways


def longer_numbers(core: str) -> dict[str, str]:
    """Return other numbers that end or begin with this one, if it is a number."""
    if not (number := _NUMBER.fullmatch(core)):
        return {}
    sign, whole, fraction = number.groups("")
    numbers = {"digit before": f"{sign}9{whole}{fraction}"}
    return numbers if fraction or not int(whole) else numbers | {"digit after": f"{core}9"}


def _value_of(text: str) -> float | str:
    return float(text) if _NUMBER.fullmatch(text) else text
