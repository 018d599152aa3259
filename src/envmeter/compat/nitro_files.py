"""Exports the CSV files of Nitro's boost-efficiency experiment, one for each checkpoint."""

import re
from pathlib import Path

from envmeter.model import Record, Report
from envmeter.options import Destination
from envmeter.studies.boost import analysis
from envmeter.views.spec import Export
from envmeter.views.text import file_name


def export(record: Record, report: Report, to: Destination) -> Export:
    """Number each file by the last number in its checkpoint's name, or by position on a clash."""
    points = analysis.points(record)
    numbers = [re.findall(r"[0-9]{1,18}", Path(str(point.name)).name)[-1:] for point in points]
    rounds = [int(digits[0]) for digits in numbers if digits]
    if len(set(rounds)) < len(points):
        rounds = list(range(len(points)))
    env = file_name(report.settings["target"].rpartition(":")[2])
    algorithm = file_name(analysis.checkpoints_of(record).found[0].restored.algorithm.lower())
    files = {}
    for number, point in zip(rounds, points, strict=True):
        lines = "".join(f"{multiple:g},{reward!r}\n" for multiple, reward in point.episodes())
        name = f"eval_boost_efficiency_{number}~{env}~{algorithm}~.csv"
        files[to.folder / name] = f"num_envs_per_worker,reward\n{lines}"
    return Export("Nitro's format", files)
