"""The quiz as an OpenEnv environment, and as a server on loopback.

python -m envmeter.demos.quiz_server --port 8000 --blocking --lenient
"""

from dataclasses import asdict
from functools import partial
from typing import Any

from envmeter.demos import quiz, serving
from envmeter.demos.serving import env_server


class Reply(env_server.Action):
    text: str


class Question(env_server.Observation):
    prompt: str


class ServedQuiz(env_server.Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def __init__(self, blocking: bool = False, lenient: bool = False) -> None:
        super().__init__()
        self._quiz = quiz.Quiz(blocking, lenient)

    async def reset_async(self, seed: int | None = None, **_: Any) -> Question:
        return Question(**asdict(await self._quiz.reset(seed)))

    async def step_async(self, action: Reply, **_: Any) -> Question:
        return Question(**asdict(await self._quiz.step(action.text)))

    def reset(self, seed: int | None = None, **_: Any) -> Question:
        raise NotImplementedError("await reset_async, as the server does")

    def step(self, action: Reply, **_: Any) -> Question:
        raise NotImplementedError("await step_async, as the server does")


def main() -> None:
    parser = serving.parser("the quiz", sessions=512)
    parser.add_argument("--blocking", action="store_true", help="call the judge without awaiting")
    parser.add_argument(
        "--lenient", action="store_true", help="accept if any boxed answer is right"
    )
    given = parser.parse_args()
    serving.serve(partial(ServedQuiz, given.blocking, given.lenient), Reply, Question, given)


if __name__ == "__main__":
    main()
