"""A user's program, written against the first release. It has to keep running as it stands.

It calls every public function, and brings its own adapter and trainer.
"""

import json
from itertools import cycle
from pathlib import Path

import envmeter

QUICK = {"rounds": 2, "duration": 0.02}


class Dice:
    def roll(self, force):
        return force == 6


class DiceAdapter(envmeter.Adapter):
    def reset(self, seed=None):
        pass

    def random_actions(self, seed):
        forces = cycle(range(1, 7))
        return lambda observation, info: next(forces)

    def advance(self, calls):
        wins = sum(self.env.roll(self.choose(None, None)) for _ in range(calls))
        return envmeter.Counts(steps=calls, episodes=wins, lengths=[6] * wins)

    def describe(self):
        return envmeter.Work(task="dice", frame_skip=3, details={"sides": 6})


def lever(top=1000):
    """One step an episode, which pays its action."""
    import gymnasium

    class Lever(gymnasium.Env):
        observation_space = gymnasium.spaces.Discrete(1)
        action_space = gymnasium.spaces.Discrete(top + 1)

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            return 0, {}

        def step(self, action):
            return 0, float(action), True, False, {}

    return Lever()


class Counter(envmeter.Trainer):
    """Its one weight is its action, and grows by `rate` for each sample that it learns from."""

    algorithm, minibatch, epochs = "Counting", 4, 1

    def restore(self, checkpoint, seed):
        self.weight = int(checkpoint.read_text()) if checkpoint else 0

    def start(self, workers, envs, seed):
        self.make_env().close()
        self.workers, self.envs = workers, envs

    def sample(self, steps):
        self.beat()
        self.samples = self.workers * self.envs * steps
        return envmeter.Rollout(self.samples, [self.fingerprint()] * self.workers)

    def learn(self, minibatch, epochs):
        self.weight += self.arguments["rate"] * self.samples
        return epochs * self.samples // minibatch

    def act(self, observations):
        return [self.weight] * len(observations)

    def fingerprint(self):
        return str(self.weight)

    def save(self, stem):
        stem.write_text(str(self.weight))
        return stem


def codes(report):
    return [finding.code for finding in report.findings]


speed = envmeter.throughput(Dice, adapter=DiceAdapter, backend=["loop"], output="a.jsonl", **QUICK)
(row,) = speed.tables["rates"]
assert isinstance(speed, envmeter.Report)
assert (row.case, row.status) == ({"backend": "loop", "workers": 1, "envs": 1}, "ok")
assert round(row.metrics["frames_per_s"].value / row.metrics["steps_per_s"].value, 6) == 3
assert row.metrics["steps_per_s"].low <= row.metrics["steps_per_s"].high
assert all(type(code) is str for code in codes(speed))
assert speed.rows("rates")[0]["steps_per_s"] == row.metrics["steps_per_s"].value
assert "steps/s" in repr(speed)
assert "<table" in speed._repr_html_()

again = envmeter.report("a.jsonl", output=["a.json", Path("a.csv")])
assert again.tables == speed.tables
assert json.loads(Path("a.json").read_text()) == again.to_dict()

small = {"env_arg": {"top": 2}}
sides = envmeter.compare(lever, new_backend="sync", envs=2, threshold=50, **small, **QUICK)
assert sides.rows()[0]["backend"] == "loop -> sync"
assert envmeter.compare("a.jsonl", "a.jsonl").rows()[0]["ratio"] == 1

start = envmeter.startup(lever, rounds=1, top_n=3, isaac_format="osmo", output_path="isaac")
assert "total" in [each["phase"] for each in start.rows("phases")]
assert any(Path("isaac").glob("benchmark_startup_lever_*_first_step.json"))

layers = envmeter.profile(lever, output="p.speedscope.json", **small, **QUICK)
assert [each["layer"] for each in layers.rows("layers")] == ["Lever", "reset", "left over"]
assert json.loads(Path("p.speedscope.json").read_text())["profiles"][0]["samples"]

envmeter.check(lever, only=["determinism", "finite"], strict=True, seed=1).assert_ok()

paid = envmeter.sensitivity("actions", lever, trials=3, max_warmup_steps=0, output_dir="c", **small)
assert [(each["action"], each["effect"]) for each in paid.rows()] == [("2", 1), ("1", 0), ("0", -1)]
assert Path("c/actions_reward.rewards.csv").read_text().splitlines()[2] == "2,2.0,2.0,2.0"
walks = envmeter.sensitivity("tasks", lever, tasks=[4, 5], trials=2, workers=1)
assert [each["task"] for each in walks.rows("tasks")] == ["4", "5"]

sizes = {"candidates": [(1, 1), "2x2"], "at": 1, "steps": 8, "repeats": 2, "episodes": 2}
gains = envmeter.boost(lever, trainer=Counter, trainer_arg={"rate": 2}, output_dir="n", **sizes)
assert [(each["reward_before"], each["gain"]) for each in gains.rows()] == [(16, 16), (16, 64)]
assert Path("n/eval_boost_efficiency_1~lever~counting~.csv").exists()

whole = envmeter.audit("CartPole-v1", budget=0.01)
assert [part.study for part in whole.parts][:2] == ["check", "startup"]
assert "soundness" in codes(whole)

Path("suite.toml").write_text('[[run]]\nstudy = "check"\ntarget = "CartPole-v1"\nonly = "finite"')
suite = envmeter.run("suite.toml")
assert (suite.exit_status, suite.parts[0].tables["checks"][1].labels) == (0, ("passed",))
assert "finite" in repr(suite.parts[0])
assert envmeter.run("suite.toml", resume=True).complete

assert issubclass(envmeter.Interrupted, KeyboardInterrupt)
try:
    envmeter.throughput("CartPole-v1", rounds=0)
except envmeter.UsageError as error:
    print("refused:", isinstance(error, ValueError))
