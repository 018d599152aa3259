"""An API that envmeter does not know, with an honest adapter and three dishonest ones."""

from envmeter import Adapter, Counts, Work


class Machine:
    age = 0

    def tick(self, move):
        self.age = self.age % 5 + 1
        return self.age == 5


class Honest(Adapter):
    def reset(self, seed=None):
        self.env.age = 0

    def random_actions(self, seed):
        return lambda observation, info: 0

    def advance(self, calls):
        return Counts(calls, sum(self.env.tick(self.choose(None, None)) for _ in range(calls)))

    def describe(self):
        return Work(frame_skip=2)


class CountsResets(Honest):
    def advance(self, calls):
        counts = super().advance(calls)
        return counts._replace(steps=counts.steps + counts.episodes)


class ForgetsItsPlace(Honest):
    def advance(self, calls):
        self.reset()
        return super().advance(calls)


class IgnoresPolicy(Honest):
    def advance(self, calls):
        return Counts(calls, sum(self.env.tick(0) for _ in range(calls)))
