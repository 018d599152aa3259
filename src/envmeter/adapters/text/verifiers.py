"""The adapter for verifiers' tasksets. It runs their scoring alone: no harness, runtime or model.

The library's own loop is never started, since by default it calls a cloud sandbox and a model.
"""

import random
import sys
from importlib.util import find_spec
from itertools import islice
from typing import Any

from envmeter.adapters.base import event_loop
from envmeter.adapters.text.base import TextEnv, junk
from envmeter.adapters.text.questions import Questions
from envmeter.errors import Unsupported, UsageError
from envmeter.model import Json
from envmeter.targets import Instance, Source, addresses, call_code
from envmeter.targets.signatures import signature_of

MOST_TASKS = 10_000
"""The number of tasks that are read from an endless taskset."""


class Tasks(Questions):
    """An answer is the model's reply, or the list of all messages after the prompt."""

    def __init__(self, taskset: Any) -> None:
        self.taskset, self._read = taskset, list[Any]()
        self._unread = iter(taskset if taskset.bounded else taskset.take(MOST_TASKS))

    def ask(self, index: int) -> str:
        self._read += islice(self._unread, max(index + 1 - len(self._read), 0))
        if not self._read:
            raise UsageError("The taskset has no tasks.")
        self.task = self._read[index % len(self._read)]
        return str(self.task.data.prompt_text)

    def grade(self, answer: Any) -> float:
        import verifiers.v1 as vf
        from verifiers.v1.graph import MessageNode
        from verifiers.v1.trace import AgentInfo, TraceTask

        replies = answer if isinstance(answer, list) else [{"role": "assistant", "content": answer}]
        messages = [{"role": "user", "content": self.task.data.prompt_text}, *replies]
        nodes = [
            MessageNode(parent=at - 1 if at else None, message=m, sampled=m["role"] == "assistant")
            for at, m in enumerate(messages)
        ]
        task = TraceTask(type=type(self.task).__name__, data=self.task.data)
        trace = vf.Trace(task=task, agent=AgentInfo(config=vf.AgentConfig()), nodes=nodes)
        event_loop.run(self.task.score(trace))
        return float(trace.reward)


class Verifiers(TextEnv):
    moves_are = "it answered with junk"
    takes_transcript = True

    def __init__(self, env: Any) -> None:
        super().__init__(env if isinstance(env, Tasks) else Tasks(env))
        self.env.ask(0)
        task, rewards = self.env.task, self.env.task.hooks("reward")
        if any("base_url" not in judge.model_fields_set for judge in task.config.judges):
            raise UsageError(
                "Its judge would call the library's default model endpoint, which you did not "
                "name. Set the judge's base_url in the taskset's configuration."
            )
        skipped = [reward.__name__ for reward in rewards if _needs_runtime(reward)]
        if len(skipped) == len(rewards) and not task.config.judges:
            raise Unsupported("it has no reward that can be computed without a sandbox")
        if skipped:
            self.unseen = f"the rewards that need a sandbox were left out: {', '.join(skipped)}"
        elif task.toolsets(task.config) or self.env.taskset.toolsets(self.env.taskset.config):
            self.unseen = "its tools were not run, so a reward that reads their state saw none"

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, Tasks | sys.modules["verifiers.v1"].Taskset)

    def random_action(self, rng: random.Random) -> Any:
        return junk(rng)


def _needs_runtime(reward: Any) -> bool:
    parameter = signature_of(reward).parameters.get("runtime")
    return parameter is not None and parameter.default is parameter.empty


class Taskset(Source):
    """`--env-arg`s are fields of the taskset's configuration."""

    adapter = "verifiers"
    setup = "from verifiers.v1.utils.loaders import load_taskset, taskset_config_type"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        from verifiers.v1.utils import loaders

        name = address.partition(":")[2]
        if not addresses.is_path(name):
            name = name.replace("-", "_").lower()
        if name.isidentifier() and find_spec(f"verifiers.v1.tasksets.{name}"):
            raise UsageError(
                f"verifiers' own taskset {name} fetches its tasks or starts a service. To allow "
                "that, name a function of your own that returns the taskset."
            )
        self.module = addresses.import_place(name).__name__
        super().__init__(self.module, args)
        try:
            self._config = loaders.taskset_config_type(self.name)(id=self.name, **args)
        except (AttributeError, TypeError, ValueError) as error:
            raise UsageError(f"{name} cannot be loaded as a taskset: {error}") from None
        self._load = loaders.load_taskset

    def make(self, instance: Instance) -> Any:
        return self._load(self._config)

    def code(self, envs: int, index: str = "0") -> str:
        config = call_code(f"taskset_config_type({self.name!r})", id=self.name, **self.args)
        return f"load_taskset({config})"
