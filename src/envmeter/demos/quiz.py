"""A quiz of sums with text answers, a solver for it, and a stand-in for a model that samples.

envmeter grader envmeter.demos.quiz:Quiz --policy envmeter.demos.quiz:solve
"""

import asyncio
import random
import re
import time
from dataclasses import dataclass
from typing import Any

JUDGE_S = 0.02
FORM_REWARD = 0.1
_BOXED = re.compile(r"\\boxed\{([^}]*)\}")


@dataclass(frozen=True)
class Question:
    prompt: str
    reward: float = 0.0
    done: bool = False


class Quiz:
    """A quiz with one question per episode. A judge takes 20 ms per answer, like a small model.

    Two common faults can be turned on: a `blocking` call to the judge, and a `lenient` match.
    """

    def __init__(self, blocking: bool = False, lenient: bool = False) -> None:
        self._blocking, self._lenient = blocking, lenient
        self._random = random.Random()

    async def reset(self, seed: int | None = None) -> Question:
        if seed is not None:
            self._random.seed(seed)
        terms = [self._random.randrange(10, 100) for _ in range(self._random.randint(2, 9))]
        self._total = str(sum(terms))
        return Question(f"What is {' + '.join(map(str, terms))}? Answer in \\boxed{{}}.")

    async def step(self, reply: str) -> Question:
        if self._blocking:
            time.sleep(JUDGE_S)
        else:
            await asyncio.sleep(JUDGE_S)
        if not (answers := _BOXED.findall(reply)):
            return Question("", 0.0, done=True)
        is_right = self._total in answers if self._lenient else self._total == answers[-1]
        return Question("", 1.0 if is_right else FORM_REWARD, done=True)


def solve(observation: Any) -> str:
    return f"\\boxed{{{sum(_terms(observation))}}}"


def sample(observation: Any) -> str:
    """Answer like a weak model: always right on short sums, sometimes on longer, never on long."""
    is_wrong = random.random() < (len(terms := _terms(observation)) - 3) / 5
    return f"\\boxed{{{sum(terms) + is_wrong}}}"


def _terms(observation: Any) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", observation.prompt)]
