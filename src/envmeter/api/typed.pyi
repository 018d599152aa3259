"""The public functions, for type checkers. `make stub` writes this from the options models."""

from collections.abc import Iterable, Sequence
from typing import Any

from envmeter.api.result import Report
from envmeter.api.types import Actions, File, Files, Loadable, Names, Numbers, Pairs

def audit(
    target: Loadable,
    *,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Run check, startup, throughput, profile and action sensitivity.

    The report's own findings are the verdict; its `parts` are the five studies' reports.
    """

def throughput(
    target: Loadable,
    *,
    backend: Names | None = None,
    workers: Numbers | None = None,
    envs: Numbers | None = None,
    batch_size: int | None = None,
    pool_threads: int | None = None,
    pool_affinity: int | None = None,
    rounds: int | None = None,
    duration: float | None = None,
    no_interleave: bool = False,
    episodes: int | None = None,
    steps: int | None = None,
    policy_ms: float | None = None,
    ray_address: str | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Measure steps and episodes a second on each backend, and recommend one.

    `target` is an id such as "CartPole-v1", an address such as "my_env.py:MyEnv", or a class or
    factory. What is left out is sized by the usable cores and by a first look at the environment.
    Bad input raises `UsageError`; a case that fails becomes a row of the report.
    """

def watch(
    command: str | Sequence[File],
    *,
    seconds: float | None = None,
    target: str | None = None,
    try_: bool = False,
    output: Files | None = None,
) -> Report:
    """Run a training command unchanged, and split its time into environment, acting and learning.

    The report's `exit_status` is the command's. After `seconds`, the command is ended as Ctrl-C
    would end it. `target` names an environment's class that is not found by itself.
    """

def profile(
    target: Loadable,
    *,
    backend: str | None = None,
    envs: int | None = None,
    rounds: int = 3,
    duration: float = 1.0,
    top_n: int | None = None,
    native: bool = False,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Split a step's time by layer, name the hot functions, and write a flame graph.

    The flame graph is saved beside the record, and to any output named `*.speedscope.json`.
    `native` adds C frames, through py-spy.
    """

def startup(
    target: Loadable,
    *,
    rounds: int = 5,
    envs: Numbers | None = None,
    top_n: int | None = None,
    whitelist: File | None = None,
    package: Names | None = None,
    config: Loadable | None = None,
    launch: Loadable | None = None,
    isaac_format: str | None = None,
    output_path: File | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Time each phase before the first step, and name its slowest functions and imports.

    There is a first run, then `rounds` more, then one under a profiler. `isaac_format` also writes
    the files of Isaac Lab's start-up benchmark, into the folder `output_path`.
    """

def compare(
    base: Loadable | None = None,
    new: Loadable | None = None,
    *,
    threshold: float = 3.0,
    gate: bool = False,
    strict: bool = False,
    preset: str | None = None,
    base_arg: Pairs | None = None,
    new_arg: Pairs | None = None,
    base_python: File | None = None,
    new_python: File | None = None,
    base_backend: str | None = None,
    new_backend: str | None = None,
    against: str | None = None,
    build: str | None = None,
    backend: Names | None = None,
    workers: Numbers | None = None,
    envs: Numbers | None = None,
    batch_size: int | None = None,
    pool_threads: int | None = None,
    pool_affinity: int | None = None,
    rounds: int | None = None,
    duration: float | None = None,
    no_interleave: bool = False,
    episodes: int | None = None,
    steps: int | None = None,
    policy_ms: float | None = None,
    ray_address: str | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Tell whether `new` is faster or slower than `base`, by more than `threshold` percent.

    The sides are two targets; one target at the commit `against` and in the working tree; one
    target with different `base_*` and `new_*` options; or two saved records. With `gate`, a slower
    new side is an error finding; with `strict`, so is a result that is inconclusive, partial or
    unfair, or whose sides give different data. A `preset` gives EnvPool's table as a `throughput`
    report instead.
    """

def diff(
    base: Loadable | None = None,
    new: Loadable | None = None,
    *,
    episodes: int | None = None,
    rtol: float = 1e-05,
    atol: float = 1e-06,
    margin: float = 0.2,
    info: Names | None = None,
    ignore: Names | None = None,
    envs: int = 1,
    base_arg: Pairs | None = None,
    new_arg: Pairs | None = None,
    base_python: File | None = None,
    new_python: File | None = None,
    base_backend: str | None = None,
    new_backend: str | None = None,
    against: str | None = None,
    build: str | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Tell whether `new` gives the same data as `base`. A difference is an error finding.

    A side is a target or a golden file, and the sides are named as in `compare`. With one side
    alone, the record is its golden file: `diff(MyEnv, output="golden.jsonl")`.
    """

def bisect(
    target: Loadable,
    *,
    good: str | None = None,
    bad: str = "HEAD",
    by: str = "speed",
    threshold: float | None = None,
    build: str | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Find the commits after `good` that changed the "speed", the "behaviour" or the "startup".

    Each is a `culprit` finding, whose `case["commit"]` is its full id.
    """

def check(
    target: Loadable,
    *,
    strict: bool = False,
    only: Names | None = None,
    ignore: Names | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Look for wrong data, which is an error, and for hazards, which are warnings unless `strict`.

    In a test suite: `envmeter.check(MyEnv).assert_ok()`.
    """

def reward(
    target: Loadable,
    *,
    success: str | None = None,
    steps: int = 300000,
    save_policy: File | None = None,
    replay: int | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Search for small policies, and say what the reward would teach an agent.
    """

def sensitivity(
    mode: str,
    target: Loadable,
    *,
    trials: int = 100,
    max_warmup_steps: int = 25,
    horizon: int = 0,
    max_attempts_multiplier: int = 5,
    min_steps: int = 10,
    max_steps: int = 100,
    action: Names | None = None,
    group: int | None = None,
    task: Any = None,
    tasks: File | Iterable[Any] | None = None,
    task_arg: str | None = None,
    reward: str | None = None,
    replay: bool = False,
    output_dir: File | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    resume: bool = False,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Measure each action's reward from the same states, or each task's return.

    `action` picks among the environment's actions by name; `actions` is a list or dict of typed
    actions to use in their place. `output_dir` also gets CompilerGym's CSV files.
    """

def grader(
    target: Loadable,
    *,
    tasks: File | Iterable[Any] | None = None,
    sample: int | None = None,
    task_arg: str | None = None,
    reward: str | None = None,
    field: str | None = None,
    answers: File | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    resume: bool = False,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Find whether an environment with text actions rewards replies that solve nothing.

    `policy`, `episode` or `trajectories` is a solver, with which the right answer is checked too.
    """

def load(
    target: Loadable,
    *,
    sessions: Numbers | None = None,
    think: float | str | Sequence[float] | None = None,
    group: int = 1,
    p99_ms: float | None = None,
    duration: float = 10.0,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions | None = None,
    model: str | None = None,
    model_name: str | None = None,
    model_arg: Pairs | None = None,
    dataset: File | None = None,
    answer_column: str | None = None,
    budget: float = 300.0,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """Measure a server's rate and latency under sessions that think between their steps.

    `think` is a number of seconds, or the median and p99 of a log-normal time. With `p99_ms`,
    search for the most sessions within that bound.
    """

def boost(
    target: Loadable,
    *,
    trainer: Loadable = "sb3",
    trainer_arg: Pairs | None = None,
    checkpoint: Files | None = None,
    at: Numbers | None = None,
    target_reward: float | None = None,
    max_cost: float | None = None,
    plateau: int | None = None,
    candidates: str | Iterable[str | tuple[int, int]] | None = None,
    repeats: int = 10,
    steps: int = 128,
    update: str = "grow",
    control: bool = False,
    episodes: int = 16,
    max_episode_steps: int = 10000,
    serverless: bool = False,
    prices: File | None = None,
    ray_address: str | None = None,
    resume: bool = False,
    output_dir: File | None = None,
    env_arg: Pairs | None = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files | None = None,
) -> Report:
    """From each checkpoint, train one round with each candidate, and compare the rewards.

    A candidate is "WORKERSxENVS", and the first is the base. Without `checkpoint`, a baseline is
    trained and saved at the rounds `at`. Loading a checkpoint runs code in it: use only your own.
    `output_dir` also gets Nitro's CSV files.
    """

def run(
    suite: File,
    *,
    resume: bool = False,
    output: Files | None = None,
) -> Report:
    """Run the studies that a TOML file lists. A budget that is missed is an error finding.
    """
