"""Real OpenEnv environments as their authors write them, and a server that has each under its name.

python -m envs.games PORT
"""

import math
import random
import sys

from envmeter.demos.serving import env_server


class Drop(env_server.Action):
    column: int
    comment: str = ""


class Say(env_server.Action):
    reply: str


class Seen(env_server.Observation):
    prompt: str = ""


class Board(env_server.Observation):
    legal_actions: list[int] = []


class Riddle(env_server.Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = env_server.State()

    def reset(self, seed=None, episode_id=None):
        self.answer = str(random.Random(seed).randrange(1000, 10_000))
        return Seen(prompt=f"Say {self.answer}")

    def step(self, action: Say):
        return Seen(reward=float(action.reply == self.answer), done=True)


class Seedless(Riddle):
    def reset(self):
        return super().reset(0)


class NeedsLevel(Riddle):
    def reset(self, level, seed, **unused):
        assert (level, type(seed)) == ("hard", int)
        return super().reset(seed)


class Picky(Riddle):
    """Refuses about half of all made-up replies."""

    def step(self, action: Say):
        if action.reply[0] < "n":
            raise ValueError("a reply has to begin with a late letter")
        return super().step(action)


class Overflows(Riddle):
    def step(self, action: Say):
        return Seen(reward=math.nan, done=True)


class Work(env_server.Action):
    code: str = ""
    final_answer: str = ""


class ReadsCode(Riddle):
    """Of its two fields, it reads the one that is not named like an answer."""

    def step(self, action: Work):
        return Seen(reward=float(action.code == self.answer), done=True)


class IgnoresSeeds(Riddle):
    def reset(self, seed=None, episode_id=None):
        return super().reset(random.SystemRandom().random())


class Listed(Riddle):
    """Has OpenEnv's task API, and no other way to a task."""

    def list_splits(self):
        return ["train", {"name": "test"}]

    async def num_tasks(self, split):
        return {"train": 3, "test": 2}[split]

    def reset(self, seed=None, episode_id=None, split="train", index=0):
        return super().reset(f"{split} {index}")


class Columns(Riddle):
    """Lasts for five legal moves. An illegal one loses at once."""

    def reset(self, seed=None, episode_id=None):
        self.free = list(range(20, 25))
        return Board(legal_actions=self.free)

    def step(self, action: Drop):
        is_legal = action.column in self.free
        self.free = [column for column in self.free if column != action.column]
        done = not (is_legal and self.free)
        return Board(legal_actions=self.free, reward=1.0 if is_legal else -1.0, done=done)


def answer_with_a_dict(observation):
    return {"reply": observation.prompt.removeprefix("Say ")}


def answer_in_text(observation):
    return answer_with_a_dict(observation)["reply"]


def answer_in_both_fields(observation):
    return {"code": answer_in_text(observation), "final_answer": "See the code."}


def play_riddle(env, index):
    env.step(answer_with_a_dict(env.reset(seed=index)))


REPLIES = [{"reply": "1234"}, "no idea"]

if __name__ == "__main__":
    import fastapi
    import uvicorn

    app = fastapi.FastAPI()
    for kind in (Riddle, NeedsLevel, Picky, Overflows, Columns, ReadsCode, IgnoresSeeds, Listed):
        types = {Columns: (Drop, Board), ReadsCode: (Work, Seen)}.get(kind, (Say, Seen))
        app.mount(f"/{kind.__name__}", env_server.create_fastapi_app(kind, *types, 64))
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical")
