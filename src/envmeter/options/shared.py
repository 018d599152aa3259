"""The options that several studies share."""

from dataclasses import MISSING, fields, replace
from typing import ClassVar

from envmeter.errors import UsageError
from envmeter.model import Case, Dataset, Model, Play, Target, expanded
from envmeter.model.case import POLICY_SUFFIX
from envmeter.options.model import BaseOptions, option
from envmeter.options.types import (
    ActionList,
    Address,
    Arguments,
    DatasetFile,
    Interpreter,
    ModelUrl,
    RayAddress,
    Seconds,
    Seed,
    TrajectoryFile,
    Workers,
)

TIMEOUT_S = 60.0
BUDGET_S = 300.0
AUTO, SEARCH_STEPS = "auto", 300_000
"""`--policy auto` searches for a policy, for so many steps."""
PLAYERS = ("policy", "model", "episode", "trajectories")
"""The options by which the user's own code or data plays. `--actions` only lists choices."""

RAY_ADDRESS = "Run on Ray: HOST:PORT, auto, or local to start one."
IGNORE = "Do not compare these fields of the observation, such as a time."
RESUME = "Continue the last run with these options."


class TargetOptions(BaseOptions):
    """The options of every study that measures a target."""

    tries_single_actions: ClassVar[bool] = False
    """Whether it has a use for a list of actions beside a policy, a script or a log."""

    target: Address = option(default=MISSING, position=1)
    env_arg: Arguments = option("For the environment; JSON if it parses. Repeatable.", {})
    python: Interpreter | None = option("The workers' interpreter; it needs no envmeter.")
    adapter: Address | None = option("Use this adapter, and not the one detected.")
    seed: Seed = option("The first seed.", 0, defining=False)
    timeout: Seconds = option("The longest silence of a worker.", TIMEOUT_S, free_on_resume=True)

    @property
    def subject(self) -> Target:
        return Target(self.target, self.env_arg, self.python, self.adapter)

    @property
    def play(self) -> Play:
        """The options that say who plays."""
        return Play(**{field.name: getattr(self, field.name, None) for field in fields(Play)})

    @property
    def cases(self) -> list[Case]:
        """Each target, with the user's functions that go with it, on the plain loop."""
        return [Case(self.subject, play=self.play)]


class PlayOptions(TargetOptions):
    """The options of every study that steps an environment: who plays, and for how long at most."""

    searches: ClassVar[bool] = False
    """Whether the study searches for policies itself, so that `--policy auto` adds nothing."""

    policy: Address | None = option("f(observation) returns the action; auto searches for one.")
    episode: Address | None = option("f(env, index) plays one whole episode.")
    trajectories: TrajectoryFile | None = option(
        "Replay logged episodes: JSONL, or verifiers' traces."
    )
    actions: ActionList | None = option("Draw from your own list or dict of actions.")
    model: ModelUrl | None = option("Let the model at this OpenAI-compatible endpoint play.")
    model_name: str | None = option("Its name.  [default: the endpoint's only model]")
    model_arg: Arguments = option("For each request, such as max_tokens=256. Repeatable.", {})
    dataset: DatasetFile | None = option("The tasks, if the target is a reward function.")
    answer_column: str | None = option("The dataset's column of right answers.")
    budget: Seconds = option(
        "The most time for the whole command.", BUDGET_S, defining=False, free_on_resume=True
    )

    @property
    def subject(self) -> Target:
        if self.dataset is None:
            return super().subject
        path, key = str(expanded(self.dataset).absolute()), getattr(self, "reward", None)
        may_run_replies = not (self.model or self.trajectories)
        dataset = Dataset(path, self.answer_column, key, may_run_replies)
        return replace(super().subject, dataset=dataset)

    @property
    def play(self) -> Play:
        log = self.trajectories and str(expanded(self.trajectories).absolute())
        model = Model(self.model, self.model_name, self.model_arg) if self.model else None
        policy = self.policy
        if policy and policy.endswith(POLICY_SUFFIX):  # A worker may run in another folder.
            policy = str(expanded(policy).absolute())
        return replace(super().play, policy=policy, trajectories=log, model=model)

    def check(self) -> None:
        super().check()
        self.at_most_one(*PLAYERS)
        if not self.tries_single_actions:
            self.at_most_one(*PLAYERS, "actions")
        if (self.model_name or self.model_arg) and not self.model:
            raise UsageError("--model-name and --model-arg need --model, the endpoint's address.")
        if self.answer_column and not self.dataset:
            raise UsageError("--answer-column names a column of --dataset, so give that too.")


class JobOptions(BaseOptions):
    """The options of a study whose trials are independent, and may run anywhere in any order."""

    workers: Workers | None = option(
        "Parallel processes.  [default: the usable cores]", aliases=["--nproc"], free_on_resume=True
    )
    ray_address: RayAddress | None = option(RAY_ADDRESS, free_on_resume=True)
    resume: bool = option(RESUME, False, saved=False)
