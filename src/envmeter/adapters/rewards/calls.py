"""Calls a reward function as its trainer would: verl's and plain ones singly, TRL's in batches."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from inspect import Parameter
from types import SimpleNamespace
from typing import Any, NamedTuple

from envmeter.adapters.base import event_loop
from envmeter.adapters.rewards import columns
from envmeter.adapters.rewards.columns import ANSWERS, PROMPTS, Columns, Prompt, Row, cell
from envmeter.adapters.rewards.scores import details_in, score_in
from envmeter.adapters.text.code_replies import is_code
from envmeter.errors import UsageError
from envmeter.model import Dataset, Json
from envmeter.targets.signatures import signature_of

REPLIES = (
    *("solution_str", "completion", "response", "reply", "model_output", "model_response"),
    *("predict_str", "prediction", "predicted", "pred", "generation", "action"),
)
"""The usual names of the parameter for the model's text."""
_VERLS_KEYWORDS = ("data_source", "ground_truth", "extra_info")
_FIRST_STEP = SimpleNamespace(global_step=0, max_steps=1, epoch=0.0)
"""Stands in for TRL's `trainer_state`."""
_NAMED = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


class Graded(NamedTuple):
    reward: float | None
    """None if the function skipped the task."""
    info: dict[str, Any]
    observation: str = ""
    done: bool = True


class Call(ABC):
    """One way to call a grader. `arguments` are the user's `--env-arg`s."""

    shape: str
    """Whose signature it has, for the report."""
    variants = 1
    """The number of ways in which it may want its replies. `variant` says which is in use."""
    variant = 0
    takes_batches = False

    def __init__(self, grader: Any, arguments: dict[str, Json], dataset: Dataset, row: Row) -> None:
        self.grader, self.arguments, self.dataset = grader, arguments, dataset
        self.columns: Columns = columns.choose(row, self.parameters(), dataset.answer_column)

    def parameters(self) -> dict[str, Parameter]:
        return named_parameters(self.grader)

    def begin(self, row: Row) -> Prompt:
        """Make a row the current task, and return its prompt."""
        self.row = row
        return Prompt.of(self.columns.prompt_in(row))

    @abstractmethod
    def grade(self, reply: str) -> Graded:
        """Grade a reply to the current task."""

    def grade_batch(self, rows: list[Row], replies: list[str]) -> list[Graded]:
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027
        """Free what the current task holds."""

    def truth(self, row: Row, parameter: str) -> Any:
        """Return what the grader compares a reply with. For a program, that is its tests."""
        own = columns.column_for(row, parameter) or columns.column_for(row, "ground_truth")
        answer = cell(row, self.columns.answer)
        is_program = is_code(columns.text_in(answer) or "")
        return cell(row, own) if own and (is_program or answer is None) else answer


class SingleCall(Call):
    """verl's `compute_score`, or any function of a reply and a row's columns."""

    def __init__(self, grader: Any, arguments: dict[str, Json], dataset: Dataset, row: Row) -> None:
        self._declared = declared = named_parameters(grader)
        self._reply = reply_parameter(grader, arguments, row)
        super().__init__(grader, arguments, dataset, row)
        self.shape = "verl's" if "solution_str" in declared else "a plain"
        self._sources: dict[str, Callable[[Row], Any]] = {}
        names = list(declared)
        if "solution_str" in declared and _takes_any(grader):
            names += [name for name in _VERLS_KEYWORDS if name not in declared]
        for name in (name for name in names if name not in (self._reply, *arguments)):
            if source := self._source_of(name, row):
                self._sources[name] = source

    def parameters(self) -> dict[str, Parameter]:
        return {name: known for name, known in self._declared.items() if name != self._reply}

    def grade(self, reply: str) -> Graded:
        values = {name: source(self.row) for name, source in self._sources.items()}
        values |= self.arguments | {str(self._reply): reply}
        first = [name for name, p in self._declared.items() if p.kind is p.POSITIONAL_ONLY]
        result = awaited(self.grader(*(values.pop(n) for n in first if n in values), **values))
        return Graded(score_in(result, self.dataset.reward_key), details_in(result))

    def _source_of(self, name: str, first: Row) -> Callable[[Row], Any] | None:
        """Return the function that gives a parameter its value, or None to leave its default."""
        is_required = name in self._declared and self._declared[name].default is Parameter.empty
        column, has_answer = columns.column_for(first, name), self.columns.answer is not None
        if name in ANSWERS and has_answer and (is_required or column or name == "ground_truth"):
            return lambda row: self.truth(row, name)
        if column:
            return lambda row: cell(row, column)
        if name == "extra_info":
            return lambda row: {}
        if name == "data_source" and (is_required or name not in self._declared):
            return lambda row: ""
        if not is_required:
            return None
        if name in PROMPTS:
            return lambda row: self.columns.prompt_in(row)
        if name in ("row", "sample", "example", "item", "entry"):
            return lambda row: row
        if has_answer and list(self.parameters()) == [name] and not name.startswith("test"):
            return lambda row: self.truth(row, name)  # As in `f(reply, correct)`.
        raise lacking(name, first)


class BatchCall(Call):
    """TRL's `f(completions, **columns)`. Several such functions are summed, as TRL does."""

    shape, takes_batches, variants = "TRL's", True, 2

    def __init__(self, grader: Any, arguments: dict[str, Json], dataset: Dataset, row: Row) -> None:
        functions = grader if isinstance(grader, Sequence) else [grader]
        self._functions = [(f, named_parameters(f), _takes_any(f)) for f in functions]
        super().__init__(grader, arguments, dataset, row)
        self._has_chats = columns.is_chat(self.columns.prompt_in(row))
        offered = self._keywords([row], [""])
        for name, parameter in self.parameters().items():
            if parameter.default is Parameter.empty and name not in offered:
                raise lacking(name, row)

    def parameters(self) -> dict[str, Parameter]:
        return {name: p for _, declared, _ in self._functions for name, p in declared.items()}

    def grade(self, reply: str) -> Graded:
        return self.grade_batch([self.row], [reply])[0]

    def grade_batch(self, rows: list[Row], replies: list[str]) -> list[Graded]:
        results = []
        for function, declared, takes_any in self._functions:
            keywords = self._keywords(rows, replies)
            taken = keywords if takes_any else {n: keywords[n] for n in declared if n in keywords}
            results.append(_one_for_each(awaited(function(**taken)), len(replies)))
        by_reply = map(list, zip(*results, strict=True))
        return [Graded(score_in(r, self.dataset.reward_key), details_in(r)) for r in by_reply]

    def _keywords(self, rows: list[Row], replies: list[str]) -> dict[str, Any]:
        """TRL sends chat messages if the prompts are such. The second variant does the opposite."""
        as_chat = self._has_chats != bool(self.variant)
        prompts = [self.columns.prompt_in(row) for row in rows]
        keywords: dict[str, Any] = {
            name: [self.truth(row, name) for row in rows]
            for name in self.parameters()
            if name in ANSWERS and self.columns.answer
        }
        for column in rows[0]:
            values = [row.get(column) for row in rows]
            keywords |= {column: values, columns.plain_name(column): values}
        if self.dataset.answer_column:
            named = (name for name in self.parameters() if name in ANSWERS)
            keywords |= {name: [self.truth(row, name) for row in rows] for name in named}
        return (
            keywords
            | self.arguments
            | {
                "prompts": [Prompt.of(p).messages if as_chat else p for p in prompts],
                "completions": [
                    [{"role": "assistant", "content": r}] if as_chat else r for r in replies
                ],
                "completion_ids": [_word_ids(reply) for reply in replies],
                "trainer_state": _FIRST_STEP,
            }
        )


class VerlBatchCall(BatchCall):
    """The `compute_score` of verl's batch reward manager."""

    shape, variants = "verl's batched", 1

    def _keywords(self, rows: list[Row], replies: list[str]) -> dict[str, Any]:
        return {
            "data_sources": [row.get("data_source", "") for row in rows],
            "solution_strs": replies,
            "ground_truths": [self.truth(row, "ground_truth") for row in rows],
            "extra_infos": [row.get("extra_info") or {} for row in rows],
        } | self.arguments


def named_parameters(function: Any) -> dict[str, Parameter]:
    declared = signature_of(function).parameters.items()
    return {name: parameter for name, parameter in declared if parameter.kind in _NAMED}


def reply_parameter(function: Any, arguments: dict[str, Json], row: Row) -> str | None:
    """Name the parameter for the model's text: by its name, or the first that nothing else is."""
    declared = named_parameters(function)
    if named := [name for name in REPLIES if name in declared]:
        return named[0]
    free = [n for n, p in declared.items() if p.default is Parameter.empty and n not in arguments]
    free = [name for name in free if name not in (*PROMPTS, "data_source", "extra_info")]
    unlike_columns = [name for name in free if not columns.column_for(row, name)]
    return next(iter(unlike_columns if len(free) > 1 and unlike_columns else free), None)


def awaited(result: Any) -> Any:
    return event_loop.run(result) if inspect.isawaitable(result) else result


def lacking(parameter: str, row: Row) -> UsageError:
    fix = "name the column with --answer-column" if parameter in ANSWERS else "add such a column"
    return UsageError(
        f"The reward function needs `{parameter}`, and the dataset has only: "
        f"{columns.listed(row)}. Give it with --env-arg {parameter}=VALUE, or {fix}."
    )


def _takes_any(function: Any) -> bool:
    declared = signature_of(function).parameters.values()
    return any(parameter.kind is Parameter.VAR_KEYWORD for parameter in declared)


def _one_for_each(results: Any, count: int) -> Sequence[Any]:
    results = results.tolist() if hasattr(results, "tolist") else results
    if not isinstance(results, list | tuple) or len(results) != count:
        raise TypeError(f"the reward function returned {results!r:.80} for a batch of {count}")
    return results


def _word_ids(reply: str) -> list[int]:
    """Stand in for a tokenizer, with one id for each word."""
    ids: dict[str, int] = {}
    return [ids.setdefault(word, len(ids)) for word in reply.split()]
