"""Plays a list of graded questions as an environment: a seed picks one, and a step answers it."""

from abc import ABC, abstractmethod
from typing import Any


class Questions(ABC):
    """It has Gymnasium's shape, which is also how an episode script sees it."""

    index = -1

    def reset(self, seed: int | None = None) -> tuple[str, dict[str, Any]]:
        self.index = self.index + 1 if seed is None else seed
        return self.ask(self.index), {}

    def step(self, answer: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        return "", self.grade(answer), True, False, {}

    @abstractmethod
    def ask(self, index: int) -> str:
        """Take up a question. An index past the last one starts over."""

    @abstractmethod
    def grade(self, answer: Any) -> float: ...
