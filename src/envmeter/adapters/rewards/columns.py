"""Finds the prompt and the answer among a dataset's columns."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from envmeter.adapters.text.code_replies import is_code
from envmeter.errors import UsageError, suggest

Row = dict[str, Any]

PROMPTS = ("prompt", "question", "problem", "instruction", "input", "messages", "query", "task")
TRAINERS_ANSWERS = ("reward_model.ground_truth", "reward_spec.ground_truth")
"""Where verl and SkyRL keep the answer."""
ANSWERS = (
    *("ground_truth", "answer", "final_answer", "correct_answer", "expected_answer", "answers"),
    *("gold_answer", "golden_answers", "gold", "gt", "truth", "target", "label", "expected"),
    *("reference", "reference_answer", "solution", "canonical_solution", "output"),
)
_ROW_NUMBER = re.compile(r"(.*_)?(u?u?id|idx|index|row|no\.?|#)")


class Prompt(str):
    """A task's text. A model is given the chat `messages` that it was made of."""

    messages: list[dict[str, Any]]

    @classmethod
    def of(cls, value: Any) -> "Prompt":
        messages = value if is_chat(value) else [{"role": "user", "content": text_in(value) or ""}]
        while len(messages) > 1 and messages[-1]["role"] == "assistant":  # It holds the answer.
            messages = messages[:-1]
        prompt = cls("\n\n".join(text_in(message.get("content")) or "" for message in messages))
        prompt.messages = messages
        return prompt


@dataclass(frozen=True)
class Columns:
    """The names of two columns, either of which a dataset may lack. A dot leads into a dict."""

    prompt: str | None
    answer: str | None

    def prompt_in(self, row: Row) -> Any:
        """Return a row's prompt. In Alpaca's layout, that is an instruction and its input."""
        prompt = cell(row, self.prompt)
        if plain_name(self.prompt or "") == "instruction":
            given = text_in(cell(row, column_for(row, "input")))
            return f"{prompt}\n\n{given}" if given else prompt
        return prompt


def choose(row: Row, parameters: Collection[str], named: str | None) -> Columns:
    """Find the columns in a dataset's first row. `parameters` are those of the reward function."""
    names = _names(row)
    prompt = next((names[name] for name in PROMPTS if name in names), None)
    if named is None:
        return Columns(prompt, _answer_column(row, parameters, prompt))
    if plain_name(named) not in names:
        problem = f"The dataset has no column {named!r}.{suggest(named, names.values())}"
        raise UsageError(f"{problem} It has: {listed(row)}.")
    return Columns(prompt, names[plain_name(named)])


def _answer_column(row: Row, parameters: Collection[str], prompt: str | None) -> str | None:
    names = _names(row)
    usual = [names[name] for name in ANSWERS if name in names]
    asked_for = [column for column in usual if plain_name(column) in parameters]
    trainers = [names[name] for name in TRAINERS_ANSWERS if name in names]
    # Where programs are graded, the trainer's own column holds the tests.
    programs = [column for column in usual if is_code(text_in(cell(row, column)) or "")]
    others = [column for column in row if column != prompt] if len(row) == 2 and prompt else []
    candidates = (trainers and programs) or trainers or asked_for or usual
    if not candidates and len(others) == 1 and _may_be_answer(plain_name(others[0]), parameters):
        return others[0]
    if len({text_in(cell(row, column)) for column in candidates}) > 1:
        raise UsageError(
            f"The answer may be in the column {' or '.join(candidates)}. Name the one that holds "
            "a right answer with --answer-column."
        )
    return next(iter(candidates), None)


def _may_be_answer(name: str, parameters: Collection[str]) -> bool:
    return name not in parameters and not _ROW_NUMBER.fullmatch(name)


def cell(row: Row, column: str | None) -> Any:
    """Return a row's value in a column, or None if it has none."""
    if column is None or column in row:
        return row.get(column or "")
    outer, _, inner = column.partition(".")
    return row[outer].get(inner) if isinstance(row.get(outer), Mapping) else None


def column_for(row: Row, parameter: str) -> str | None:
    """Name the column that a parameter is named after, at the top or inside a trainer's dict."""
    names = _names(row)
    paths = (parameter, f"reward_model.{parameter}", f"reward_spec.{parameter}")
    return next((names[plain_name(path)] for path in paths if plain_name(path) in names), None)


def text_in(value: Any) -> str | None:
    """Return a value as a reply would write it. Of several accepted answers, return the first."""
    if isinstance(value, Mapping):
        keys = [key for key in (*ANSWERS, "text", "content", "value") if key in value]
        if not keys and len(value) > 1:
            return json.dumps(value, default=str)
        return text_in(value[(keys or list(value))[0]]) if value else None
    if isinstance(value, list | tuple):
        return text_in(value[0]) if value else None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value in (None, "") or value != value else str(value)


def is_chat(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(message, Mapping) and "role" in message for message in value)
    )


def is_known(name: str) -> bool:
    return plain_name(name) in (*PROMPTS, *ANSWERS, *TRAINERS_ANSWERS, "reward_model")


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Write a column's name as a parameter would be: `Ground Truth` as `ground_truth`."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def listed(row: Row) -> str:
    return ", ".join(list(_names(row).values())[:30])


def _names(row: Row) -> dict[str, str]:
    """Map each plain name to its column, those inside a dict included."""
    inner = (
        f"{column}.{key}"
        for column, value in row.items()
        if isinstance(value, Mapping)
        for key in value
    )
    return {plain_name(column): column for column in (*row, *inner)}
