"""`envmeter.boost`: the typed Python function for the command of that name."""

from collections.abc import Iterable

from envmeter.api.study import Report, run_study
from envmeter.api.types import File, Files, Loadable, Numbers, Pairs


def boost(
    target: Loadable,
    *,
    trainer: Loadable = "sb3",
    trainer_arg: Pairs = None,
    checkpoint: Files = None,
    at: Numbers = None,
    target_reward: float | None = None,
    max_cost: float | None = None,
    plateau: int | None = None,
    candidates: str | Iterable[str | tuple[int, int]] | None = None,
    repeats: int = 10,
    steps: int = 128,
    update: str = "grow",
    control: bool = False,
    episodes: int = 16,
    max_episode_steps: int = 10_000,
    serverless: bool = False,
    prices: File | None = None,
    ray_address: str | None = None,
    resume: bool = False,
    output_dir: File | None = None,
    env_arg: Pairs = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """From each checkpoint, train one round with each candidate, and compare the rewards.

    A candidate is "WORKERSxENVS", and the first is the base. Without `checkpoint`, a baseline is
    trained and saved at the rounds `at`. Loading a checkpoint runs code in it: use only your own.
    `output_dir` also gets Nitro's CSV files.
    """
    return run_study("boost", **locals())
