"""The adapter for reasoning-gym's datasets, as episodes of one step, and those as targets."""

import random
import sys
from typing import Any

from envmeter.adapters.base import Counts
from envmeter.adapters.text.base import TextEnv, junk
from envmeter.adapters.text.questions import Questions
from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.targets import Instance, Source, call_code


class Items(Questions):
    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def ask(self, index: int) -> str:
        self.entry = self.dataset[index % len(self.dataset)]
        return str(self.entry["question"])

    def grade(self, answer: Any) -> float:
        score: float = self.dataset.score_answer(answer, self.entry)
        return score


class ReasoningGym(TextEnv):
    moves_are = "it gave each item's own answer, or junk where there is none"

    def __init__(self, env: Any) -> None:
        super().__init__(env if isinstance(env, Items) else Items(env))
        self.task_count = len(self.env.dataset)

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, Items | sys.modules["reasoning_gym.dataset"].ProceduralDataset)

    def advance(self, calls: int) -> Counts:
        step, reset, choose = self.env.step, self.env.reset, self.choose
        for _ in range(calls):
            step(choose(self._observation, None))
            self._observation, _info = reset()
        return Counts(calls, calls, [1] * calls)

    def random_action(self, rng: random.Random) -> Any:
        return self.right_action() or junk(rng)

    def right_action(self) -> Any:
        return self.env.entry["answer"]


class Dataset(Source):
    adapter = "reasoning_gym"
    setup = "import reasoning_gym"
    module = "reasoning_gym"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        from reasoning_gym.factory import DATASETS

        super().__init__(address.partition(":")[2], {"seed": 0} | args)
        if self.name not in DATASETS:
            near = suggest(self.name, DATASETS)
            raise UsageError(f"reasoning-gym has no dataset {self.name!r}.{near}")

    def make(self, instance: Instance) -> Any:
        try:
            return sys.modules["reasoning_gym"].create_dataset(self.name, **self.args)
        except (AssertionError, TypeError) as error:
            raise UsageError(f"{self.name} needs other --env-arg settings: {error}.") from None

    def code(self, envs: int, index: str = "0") -> str:
        return call_code("reasoning_gym.create_dataset", self.name, **self.args)
