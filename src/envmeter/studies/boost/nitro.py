"""The CSV files of Nitro's boost-efficiency experiment: one a checkpoint, a line an episode."""

import re
from collections.abc import Sequence
from pathlib import Path

from envmeter.views.text import file_name

Line = tuple[float, float]
"""The candidate's environments as a multiple of the base's, and an episode's return."""


def files(
    checkpoints: Sequence[tuple[str, Sequence[Line]]], env: str, algorithm: str, folder: Path
) -> dict[Path, str]:
    """A checkpoint's round is the last number in its name; if those clash, its position."""
    numbers = [re.findall(r"[0-9]{1,18}", Path(name).name)[-1:] for name, _ in checkpoints]
    rounds = [int(each[0]) for each in numbers if each]
    if len(set(rounds)) < len(checkpoints):
        rounds = list(range(len(checkpoints)))
    rest = f"~{file_name(env)}~{file_name(algorithm.lower())}~.csv"
    return {
        folder / f"eval_boost_efficiency_{number}{rest}": "num_envs_per_worker,reward\n"
        + "".join(f"{multiple:g},{reward!r}\n" for multiple, reward in lines)
        for number, (_, lines) in zip(rounds, checkpoints, strict=True)
    }
