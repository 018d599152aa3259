"""Plays a list of graded questions as an environment: a seed picks one, and a step answers it."""

from abc import ABC, abstractmethod
from typing import Any


class Questions(ABC):
    """A list of questions with Gymnasium's `reset` and `step`, which episode scripts call too."""

    index = -1

    def reset(self, seed: int | None = None) -> tuple[str, dict[str, Any]]:
        self.index = self.index + 1 if seed is None else seed
        return self.ask(self.index), {}

    def step(self, answer: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        return "", self.grade(answer), True, False, {}

    @abstractmethod
    def ask(self, index: int) -> str:
        """Make a question the current one, and return it. An index past the last wraps around."""

    @abstractmethod
    def grade(self, answer: Any) -> float: ...
