"""Calls one of Inspect's scorers, `async score(state, target)`, with no model and no evaluation."""

import os
import sys
from collections.abc import Mapping
from inspect import Parameter
from pathlib import Path
from typing import Any

from envmeter.adapters.base import event_loop
from envmeter.adapters.rewards.calls import Call, Graded, named_parameters
from envmeter.adapters.rewards.columns import Prompt, cell
from envmeter.adapters.rewards.scores import score_in
from envmeter.errors import UsageError

_MODEL = "envmeter/replies"


class InspectCall(Call):
    shape = "Inspect's"
    _sandbox: Any = None

    @staticmethod
    def accepts(grader: Any) -> bool:
        return list(named_parameters(grader))[:2] == ["state", "target"]

    def parameters(self) -> dict[str, Parameter]:
        return {"target": named_parameters(self.grader)["target"]}

    def grade(self, reply: str) -> Graded:
        from inspect_ai.scorer import value_to_float

        if (score := event_loop.run(self._score(reply))) is None:
            return Graded(None, {})
        value, to_float = score.value, value_to_float()
        if isinstance(value, Mapping):
            parts = {name: to_float(part) for name, part in value.items()}
            return Graded(score_in(parts, self.dataset.reward_key), parts)
        return Graded(to_float(value), {})

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.directory.cleanup()
        self._sandbox = None

    async def _score(self, reply: str) -> Any:
        from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput
        from inspect_ai.scorer import Target
        from inspect_ai.solver import TaskState

        answer, metadata = cell(self.row, self.columns.answer), self.row.get("metadata")
        answers = answer if isinstance(answer, list) else ["" if answer is None else answer]
        prompt, target = (
            str(Prompt.of(self.columns.prompt_in(self.row))),
            Target(list(map(str, answers))),
        )
        state = TaskState(
            _MODEL,
            sample_id=0,
            epoch=1,
            input=prompt,
            messages=[ChatMessageUser(content=prompt), ChatMessageAssistant(content=reply)],
            target=target,
            output=ModelOutput.from_content(_MODEL, reply),
            metadata=self.row | dict(metadata if isinstance(metadata, Mapping) else {}),
        )
        self._offer_sandbox()
        try:
            return await self.grader(state, target)
        except ProcessLookupError as error:
            if self._sandbox or "sandbox" not in str(error):
                raise
            raise UsageError(
                "The scorer runs replies in a sandbox. envmeter has only Inspect's local one, "
                "which is no place for a model's code: leave out --model and --trajectories."
            ) from None

    def _offer_sandbox(self) -> None:
        """Let a scorer of programs run them on this machine, if they are ours or the user's own."""
        from inspect_ai.util._sandbox import context
        from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

        if not self.dataset.may_run_replies:
            return
        if self._sandbox is None:
            self._sandbox, own_bin = LocalSandboxEnvironment(), str(Path(sys.executable).parent)
            if not os.environ.get("PATH", "").startswith(own_bin):  # Scorers run `python`.
                os.environ["PATH"] = os.pathsep.join([own_bin, os.environ.get("PATH", "")])
        context.sandbox_environments_context_var.set({"default": self._sandbox})
        context.sandbox_default_context_var.set("default")
