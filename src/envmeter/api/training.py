"""The study of training."""

from collections.abc import Iterable

from envmeter.api.perform import exported, perform
from envmeter.api.types import Files, Numbers
from envmeter.model.record import Record
from envmeter.model.report import Finding, Report
from envmeter.model.text_file import File
from envmeter.studies.addresses import Address
from envmeter.studies.boost import analysis, nitro
from envmeter.studies.options import Arguments
from envmeter.views import files


def boost(
    target: Address,
    *,
    trainer: Address = "sb3",
    trainer_arg: Arguments = None,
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
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """From each checkpoint, train one round with each candidate, and compare the rewards.

    A candidate is "WORKERSxENVS", and the first is the base. Without `checkpoint`, a baseline is
    trained and saved at the rounds `at`. Loading a checkpoint runs code in it: use only your own.
    `output_dir` also gets Nitro's CSV files.
    """
    given = dict(locals())
    if output_dir is None:
        return perform("boost", given)
    folder = files.check_folder(output_dir)

    def export(report: Report, record: Record) -> list[Finding]:
        lines = [(str(point.name), point.episodes()) for point in analysis.points(record)]
        algorithm = analysis.checkpoints_of(record).found[0].restored.algorithm
        env = report.settings["target"].rpartition(":")[2]
        return exported("Nitro's format", nitro.files(lines, env, algorithm, folder))

    return perform("boost", given, export)
