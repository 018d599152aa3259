"""The public functions that only run their study. Their parameters are the study's options."""

from typing import Any

from envmeter.api.signatures import takes_its_options
from envmeter.api.study import Report, run_study


@takes_its_options
def audit(**given: Any) -> Report:
    """Run check, startup, throughput, profile and action sensitivity.

    The report's own findings are the verdict; its `parts` are the five studies' reports.
    """
    return run_study("audit", **given)


@takes_its_options
def throughput(**given: Any) -> Report:
    """Measure steps and episodes a second on each backend, and recommend one.

    `target` is an id such as "CartPole-v1", an address such as "my_env.py:MyEnv", or a class or
    factory. What is left out is sized by the usable cores and by a first look at the environment.
    Bad input raises `UsageError`; a case that fails becomes a row of the report.
    """
    return run_study("throughput", **given)


@takes_its_options
def watch(**given: Any) -> Report:
    """Run a training command unchanged, and split its time into environment, acting and learning.

    The report's `exit_status` is the command's. After `seconds`, the command is ended as Ctrl-C
    would end it. `target` names an environment's class that is not found by itself.
    """
    return run_study("watch", **given)


@takes_its_options
def profile(**given: Any) -> Report:
    """Split a step's time by layer, name the hot functions, and write a flame graph.

    The flame graph is saved beside the record, and to any output named `*.speedscope.json`.
    `native` adds C frames, through py-spy.
    """
    return run_study("profile", **given)


@takes_its_options
def startup(**given: Any) -> Report:
    """Time each phase before the first step, and name its slowest functions and imports.

    There is a first run, then `rounds` more, then one under a profiler. `isaac_format` also writes
    the files of Isaac Lab's start-up benchmark, into the folder `output_path`.
    """
    return run_study("startup", **given)


@takes_its_options
def diff(**given: Any) -> Report:
    """Tell whether `new` gives the same data as `base`. A difference is an error finding.

    A side is a target or a golden file, and the sides are named as in `compare`. With one side
    alone, the record is its golden file: `diff(MyEnv, output="golden.jsonl")`.
    """
    return run_study("diff", **given)


@takes_its_options
def bisect(**given: Any) -> Report:
    """Find the commits after `good` that changed the "speed", the "behaviour" or the "startup".

    Each is a `culprit` finding, whose `case["commit"]` is its full id.
    """
    return run_study("bisect", **given)


@takes_its_options
def check(**given: Any) -> Report:
    """Look for wrong data, which is an error, and for hazards, which are warnings unless `strict`.

    In a test suite: `envmeter.check(MyEnv).assert_ok()`.
    """
    return run_study("check", **given)


@takes_its_options
def sensitivity(**given: Any) -> Report:
    """Measure each action's reward from the same states, or each task's return.

    `action` picks among the environment's actions by name; `actions` is a list or dict of typed
    actions to use in their place. `output_dir` also gets CompilerGym's CSV files.
    """
    return run_study("sensitivity", **given)


@takes_its_options
def reward(**given: Any) -> Report:
    """Search for small policies, and say what the reward would teach an agent."""
    return run_study("reward", **given)


@takes_its_options
def grader(**given: Any) -> Report:
    """Find whether an environment with text actions rewards replies that solve nothing.

    `policy`, `episode` or `trajectories` is a solver, with which the right answer is checked too.
    """
    return run_study("grader", **given)


@takes_its_options
def load(**given: Any) -> Report:
    """Measure a server's rate and latency under sessions that think between their steps.

    `think` is a number of seconds, or the median and p99 of a log-normal time. With `p99_ms`,
    search for the most sessions within that bound.
    """
    return run_study("load", **given)


@takes_its_options
def boost(**given: Any) -> Report:
    """From each checkpoint, train one round with each candidate, and compare the rewards.

    A candidate is "WORKERSxENVS", and the first is the base. Without `checkpoint`, a baseline is
    trained and saved at the rounds `at`. Loading a checkpoint runs code in it: use only your own.
    `output_dir` also gets Nitro's CSV files.
    """
    return run_study("boost", **given)


@takes_its_options
def run(**given: Any) -> Report:
    """Run the studies that a TOML file lists. A budget that is missed is an error finding."""
    return run_study("run", **given)
