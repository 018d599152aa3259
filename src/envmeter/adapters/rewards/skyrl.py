"""Calls a SkyRL-Gym environment, of which its trainer builds one for each task."""

from collections.abc import Mapping
from inspect import Parameter
from typing import Any

from envmeter.adapters.rewards.calls import Call, Graded, awaited
from envmeter.adapters.rewards.columns import Prompt, Row, is_chat
from envmeter.adapters.rewards.scores import score_in


class Config(dict[str, Any]):
    """The `env_config`. Environments read it by key or by attribute, as OmegaConf allows."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"env_config has no {name!r}: give it with --env-arg {name}=VALUE")
        return self[name]


class SkyRlCall(Call):
    shape = "SkyRL-Gym's"
    _env: Any = None

    @staticmethod
    def accepts(grader: Any) -> bool:
        return isinstance(grader, type) and hasattr(grader, "init") and hasattr(grader, "step")

    def parameters(self) -> dict[str, Parameter]:
        return {}

    def begin(self, row: Row) -> Prompt:
        self.close()
        extras, truth = dict(row), self.truth(row, "ground_truth")
        for name in ("reward_spec", "reward_model"):  # Its own environments use either.
            given = row.get(name)
            extras[name] = {**(given if isinstance(given, Mapping) else {}), "ground_truth": truth}
        self._env = self.grader(env_config=Config(self.arguments), extras=extras)
        messages, _ = awaited(self._env.init(super().begin(row).messages))
        return Prompt.of(messages)

    def grade(self, reply: str) -> Graded:
        step = awaited(self._env.step(reply))
        info, key = dict(step.get("metadata") or {}), self.dataset.reward_key
        reward = score_in(info, key) if key else score_in(step["reward"])
        observation = Prompt.of(step["observations"]) if is_chat(step["observations"]) else ""
        return Graded(reward, info, str(observation), bool(step["done"]))

    def close(self) -> None:
        if self._env is not None:
            awaited(self._env.close())
        self._env = None
