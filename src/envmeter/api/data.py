"""The studies of what an environment returns."""

from collections.abc import Iterable
from typing import Any, Literal

from envmeter.api.perform import exported, perform
from envmeter.api.types import Actions, Files, Names
from envmeter.model.record import Record
from envmeter.model.report import Finding, Report
from envmeter.model.text_file import File
from envmeter.studies.addresses import Address
from envmeter.studies.options import Arguments
from envmeter.studies.sensitivity import compilergym
from envmeter.studies.sensitivity.analysis import outcomes
from envmeter.views import files


def check(
    target: Address,
    *,
    strict: bool = False,
    only: Names = None,
    actions: Actions = None,
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Look for wrong data, which is an error, and for hazards, which are warnings unless `strict`.

    In a test suite: `envmeter.check(MyEnv).assert_ok()`.
    """
    return perform("check", locals())


def sensitivity(
    mode: Literal["actions", "tasks"],
    target: Address,
    *,
    trials: int = 100,
    max_warmup_steps: int = 25,
    horizon: int = 0,
    max_attempts_multiplier: int = 5,
    min_steps: int = 10,
    max_steps: int = 100,
    action: Names = None,
    actions: Actions = None,
    task: Any = None,
    tasks: File | Iterable[Any] | None = None,
    task_arg: str | None = None,
    reward: str | None = None,
    replay: bool = False,
    workers: int | None = None,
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
    """Find what each action pays from the same states, or what random walks return on each task.

    `action` picks among the environment's actions by name; `actions` is a list or dict of typed
    actions to use in their place. `output_dir` also gets CompilerGym's CSV files.
    """
    given = dict(locals())
    if output_dir is None:
        return perform("sensitivity", given)
    folder = files.check_folder(output_dir)

    def export(report: Report, record: Record) -> list[Finding]:
        lines = [(each.name, each.rewards, each.seconds) for each in outcomes(record)]
        contents = compilergym.files(report.settings["mode"], reward or "reward", lines, folder)
        return exported("CompilerGym's format", contents)

    return perform("sensitivity", given, export)
