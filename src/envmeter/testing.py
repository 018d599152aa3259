"""Assertions for an environment's own tests. A failure shows the report, and no stack of ours.

Each takes the keywords of the function that it names, and returns the report if it passes.
"""

from pathlib import Path
from typing import Any

import envmeter
from envmeter.api.result import Report
from envmeter.api.types import File, Loadable

__all__ = ["assert_reward_sound", "assert_sound", "assert_unchanged"]


def assert_sound(target: Loadable, **options: Any) -> Report:
    """Fail if `envmeter.check` finds wrong data, or has too little evidence to say.

    Args:
        target: The environment's class, a function that makes it, or its address or id.
        options: Those of `check`. With `strict=True`, a hazard such as a leak fails too.
    """
    __tracebackhide__ = True
    report = _run("check", target, **options)
    report.assert_ok()
    return report


def assert_reward_sound(target: Loadable, **options: Any) -> Report:
    """Fail if `envmeter.reward` finds that the reward teaches something else than the task.

    Args:
        target: The environment's class, a function that makes it, or its address or id.
        options: Those of `reward`, such as `success`, the entry of `info` that tells of success.
    """
    __tracebackhide__ = True
    report = _run("reward", target, **options)
    report.assert_ok()
    return report


def assert_unchanged(target: Loadable, golden: File, **options: Any) -> Report:
    """Fail if `envmeter.diff` finds other data than a golden file holds.

    A missing file is recorded. The test then fails once, since it has compared nothing.

    Args:
        target: The environment's class, a function that makes it, or its address or id.
        golden: A `.jsonl` file, to be committed. An existing one is never written to.
        options: Those of `diff`.
    """
    __tracebackhide__ = True
    if not (path := Path(golden).expanduser()).exists():
        if path.suffix.lower() != ".jsonl":
            raise envmeter.UsageError(f"A golden file's name ends in .jsonl, so rename {golden}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        raise AssertionError(_record(target, golden, options))
    report = _run("diff", golden, target, **options)
    if report.exit_status:
        raise AssertionError(f"{report}\n\nIf the change is meant, delete {golden} and test again.")
    return report


def _record(target: Loadable, golden: File, options: dict[str, Any]) -> str:
    """Write a golden file if the environment allows one, and return what the test has to say."""
    __tracebackhide__ = True
    report = _run("diff", target, **options)
    if report.exit_status or report.record is None:
        return f"{report}\n\nSo {golden} was not recorded."
    _run("report", report.record, output=golden).assert_ok()
    return f"{golden} did not exist, and has now been recorded. Commit it, and test again."


def _run(function: str, /, *arguments: Any, **options: Any) -> Report:
    __tracebackhide__ = True
    try:
        report: Report = getattr(envmeter, function)(*arguments, **options)
    except envmeter.UsageError as error:
        message = str(error)
    else:
        return report
    raise envmeter.UsageError(message)
