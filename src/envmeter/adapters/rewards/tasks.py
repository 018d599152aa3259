"""A reward function with its dataset: as a target, as an environment, and as an adapter."""

import hashlib
import json
import random
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from envmeter.adapters.base import Outcome
from envmeter.adapters.base.replies import Refusal
from envmeter.adapters.rewards import formats
from envmeter.adapters.rewards.calls import (
    BatchCall,
    Call,
    SingleCall,
    VerlBatchCall,
    named_parameters,
    reply_parameter,
)
from envmeter.adapters.rewards.columns import Prompt, Row, cell, text_in
from envmeter.adapters.rewards.formats import Format
from envmeter.adapters.rewards.inspect_scorers import InspectCall
from envmeter.adapters.rewards.rows import Rows
from envmeter.adapters.rewards.skyrl import SkyRlCall
from envmeter.adapters.text import answers
from envmeter.adapters.text.answers import Form
from envmeter.adapters.text.base import TextEnv
from envmeter.errors import Unsupported, UsageError
from envmeter.model import Dataset, Json, Target, decode, encode, scratch, writing
from envmeter.targets import Instance, Source, addresses
from envmeter.targets.source import check_arguments

LEARNING_ROWS = 20


class Tasks:
    """Has Gymnasium's `reset` and `step`. A seed past the last row starts over."""

    def __init__(self, call: Call, rows: Rows, format: Format) -> None:
        self.call, self.rows, self.format, self.index = call, rows, format, -1
        call.variant = format.variant

    def reset(self, seed: int | None = None) -> tuple[Prompt, dict[str, Any]]:
        self.index = (self.index + 1 if seed is None else seed) % len(self.rows)
        return self.call.begin(self.rows[self.index]), {}

    def step(self, reply: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        graded = self.call.grade(reply)
        return graded.observation, graded.reward or 0.0, graded.done, False, graded.info

    def answer(self, index: int) -> Form | None:
        """Return a row's answer in the grader's format, if the row has one."""
        text = text_in(cell(self.rows[index % len(self.rows)], self.call.columns.answer))
        return None if text is None else self.format.of(text)

    def close(self) -> None:
        self.call.close()


class RewardFunction(TextEnv):
    moves_are = "it gave right answers, wrong ones, and right ones in other spellings"
    env: Tasks

    def __init__(self, env: Tasks) -> None:
        super().__init__(env)
        self.task_count, self.action_format = len(env.rows), str(env.format)
        self._made_up: str | None = None

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, Tasks)

    def right_action(self) -> str | None:
        form = self.env.answer(self.env.index)
        return form.text if form and self.env.format.is_accepted else None

    def random_action(self, rng: random.Random) -> str:
        form = self.env.answer(self.env.index) or self.env.format.of("0")
        if (draw := rng.random()) < 0.4:
            return form.text
        if draw < 0.6 and (spellings := answers.spellings(form)):
            self._made_up = rng.choice(list(spellings.values()))
        else:
            other = self.env.answer(rng.randrange(len(self.env.rows)))
            wrong = answers.wrong_for(form.core, [other.core] if other else [])
            self._made_up = form.holding(wrong[0])
        return self._made_up

    def transition(self, action: Any) -> Outcome:
        """A reply that we made up may make the grader raise. `grader` is the one to judge that."""
        try:
            return super().transition(action)
        except (UsageError, Unsupported):
            raise
        except Exception as error:
            if action != self._made_up:
                raise
            return Outcome("", info=Refusal(f"{type(error).__name__}: {error}", may_be_crash=False))


class RewardSource(Source):
    """`--env-arg`s go to the function, to the factory that makes it, or into `env_config`."""

    adapter = "reward-function"

    def __init__(self, target: Target) -> None:
        assert target.dataset is not None
        super().__init__(target.address, target.args)
        self._dataset = target.dataset
        self._grader = addresses.load(target.address, "the reward function", or_data=True)
        self.module = getattr(self._grader, "__module__", None)

    def make(self, instance: Instance) -> Tasks:
        rows = Rows(self._dataset.path, self.heartbeat)
        call = _call_for(self._grader, self.name, self.args, self._dataset, rows[0])
        return Tasks(call, rows, self._format(call, rows))

    def code(self, envs: int, index: str = "0") -> str:
        return f"{self.name.rpartition(':')[2]}  # Call it as your trainer does."

    def _format(self, call: Call, rows: Rows) -> Format:
        """Learn the format, or read what another worker of this run has learned."""
        subject = repr((self.name, self.args, self._dataset, Path.cwd(), sys.executable))
        file = scratch() / f"format-{hashlib.sha256(ascii(subject).encode()).hexdigest()[:16]}"
        if not file.exists():
            first = [rows[number] for number in range(min(len(rows), LEARNING_ROWS))]
            learned = formats.learn(call, first, self.heartbeat)
            writing.write_atomically(file, json.dumps(encode(learned)))
        return decode(Format, json.loads(file.read_text()))


def _call_for(grader: Any, name: str, given: dict[str, Json], dataset: Dataset, row: Row) -> Call:
    """Tell by its signature whose grader it is. A factory is called first, with the arguments."""
    if kind := _kind_of(grader, given, row):
        return kind(grader, given, dataset, row)
    if callable(grader) and not hasattr(grader, "reset"):
        check_arguments(grader, given, name)
        if kind := _kind_of(made := grader(**given), {}, row):
            return kind(made, {}, dataset, row)
    raise UsageError(
        f"{name} is no reward function. With --dataset, name one that takes a reply and an answer, "
        "or has the signature of verl, TRL, SkyRL-Gym or Inspect."
    )


def _kind_of(grader: Any, given: dict[str, Json], row: Row) -> type[Call] | None:
    if isinstance(grader, Sequence) and not isinstance(grader, str):
        return BatchCall if grader and all(map(_is_batched, grader)) else None
    if SkyRlCall.accepts(grader):
        return SkyRlCall
    if not callable(grader) or isinstance(grader, type) or _is_inspect_factory(grader):
        return None
    if InspectCall.accepts(grader):
        return InspectCall
    if _is_batched(grader):
        return BatchCall
    if "solution_strs" in named_parameters(grader):
        return VerlBatchCall
    return SingleCall if reply_parameter(grader, given, row) else None


def _is_batched(function: Callable[..., Any]) -> bool:
    declared = named_parameters(function) if callable(function) else {}
    return "completions" in declared or "completion_ids" in declared


def _is_inspect_factory(function: Callable[..., Any]) -> bool:
    return hasattr(function, "__registry_info__") and not InspectCall.accepts(function)
