"""`envmeter.compare`: the typed Python function for the command of that name."""

import math
import os
from pathlib import Path
from typing import TypeGuard

from envmeter.api import saving
from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Numbers, Pairs
from envmeter.compat import envpool_presets
from envmeter.errors import UsageError
from envmeter.options.shared import BUDGET_S
from envmeter.runner import machine
from envmeter.studies.compare import records
from envmeter.studies.compare.options import Options
from envmeter.views import files


def compare(
    base: Loadable | None = None,
    new: Loadable | None = None,
    *,
    against: str | None = None,
    build: str | None = None,
    base_arg: Pairs = None,
    new_arg: Pairs = None,
    base_backend: str | None = None,
    new_backend: str | None = None,
    base_python: File | None = None,
    new_python: File | None = None,
    threshold: float = 3.0,
    gate: bool = False,
    strict: bool = False,
    preset: str | None = None,
    backend: Names = None,
    workers: Numbers = None,
    envs: Numbers = None,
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
    actions: Actions = None,
    budget: float = BUDGET_S,
    env_arg: Pairs = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Tell whether `new` is faster or slower than `base`, by more than `threshold` percent.

    The sides are two targets; one target at the commit `against` and in the working tree; one
    target with different `base_*` and `new_*` options; or two saved records. With `gate`, a slower
    new side is an error finding; with `strict`, so is a result that is inconclusive, partial or
    unfair, or whose sides give different data. A `preset` gives EnvPool's table as a `throughput`
    report instead.
    """
    given = dict(locals())
    given["target"] = given.pop("base")
    if preset is not None:
        cores = math.ceil(machine.describe().usable_cores)
        return run_study("throughput", **envpool_presets.throughput_arguments(given, cores))
    if base is None:
        raise UsageError("Name what to compare: two targets or records, or one and --against REF.")
    if not (_is_record(base) or _is_record(new)):
        return run_study("compare", **given)
    if not (_is_record(base) and _is_record(new)):
        raise UsageError("A record can only be compared with another: name two .jsonl files.")
    options = Options.parse({name: given[name] for name in (*records.SETTINGS, "output")})
    outputs = files.check(options.output, keep=[Path(base), Path(new)], has_record=False)
    return saving.save(records.compare(Path(base), Path(new), options), None, outputs)


def _is_record(side: object) -> TypeGuard[File]:
    return isinstance(side, str | os.PathLike) and Path(side).suffix.lower() in (".jsonl", ".json")
