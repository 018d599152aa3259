"""The studies of speed."""

import math
from typing import Any

from envmeter.api import records
from envmeter.api.perform import perform
from envmeter.api.types import Files, Names, Numbers
from envmeter.errors import UsageError
from envmeter.model.report import Report
from envmeter.model.text_file import File
from envmeter.runner import machine
from envmeter.studies import options
from envmeter.studies.addresses import Address
from envmeter.studies.compare import presets
from envmeter.studies.options import Arguments


def throughput(
    target: Address,
    *,
    backend: Names = None,
    workers: Numbers = None,
    envs: Numbers = None,
    batch_size: int | None = None,
    pool_threads: int | None = None,
    pool_affinity: int | None = None,
    rounds: int | None = None,
    duration: float | None = None,
    episode: Address | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    policy: Address | None = None,
    policy_ms: float | None = None,
    ray_address: str | None = None,
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Measure steps and episodes a second on each backend, and recommend one.

    `target` is an id such as "CartPole-v1", an address such as "my_env.py:MyEnv", or a class or
    factory. What is left out is sized by the usable cores and by a first look at the environment.
    Bad input raises `UsageError`; a case that fails becomes a row of the report.
    """
    return perform("throughput", locals())


def compare(
    base: Address | None = None,
    new: Address | None = None,
    *,
    against: str | None = None,
    base_arg: Arguments = None,
    new_arg: Arguments = None,
    base_backend: str | None = None,
    new_backend: str | None = None,
    base_python: File | None = None,
    new_python: File | None = None,
    threshold: float = 3.0,
    gate: bool = False,
    preset: str | None = None,
    backend: Names = None,
    workers: Numbers = None,
    envs: Numbers = None,
    batch_size: int | None = None,
    pool_threads: int | None = None,
    pool_affinity: int | None = None,
    rounds: int | None = None,
    duration: float | None = None,
    episode: Address | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    policy: Address | None = None,
    policy_ms: float | None = None,
    ray_address: str | None = None,
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Tell whether `new` is faster or slower than `base`, by more than `threshold` percent.

    The sides are two targets; one target at the commit `against` and in the working tree; one
    target with different `base_*` and `new_*` options; or two saved records. With `gate`, a slower
    new side is an error finding. A `preset` gives EnvPool's table as a `throughput` report instead.
    """
    given = dict(locals(), target=base)
    if preset is not None:
        return _preset(given)
    if base is None:
        raise UsageError("Name what to compare: two targets or records, or one and --against REF.")
    if records.is_record(base) or records.is_record(new):
        return records.compare(base, new, threshold, gate, output)
    return perform("compare", given)


def _preset(given: dict[str, Any]) -> Report:
    preset = presets.PRESETS[options.choice("preset", given["preset"], presets.PRESETS)]
    sided = (
        name for name in given if name.startswith(("base", "new")) or name in ("against", "gate")
    )
    if any(given[name] for name in sided):
        raise UsageError(
            "--preset brings its own target and has no sides: leave those options out."
        )
    cores = math.ceil(machine.describe().usable_cores)
    usual = {"backend": preset.backends, "envs": presets.envs_for(cores)}
    chosen = {name: value if given[name] is None else given[name] for name, value in usual.items()}
    return perform("throughput", given | chosen | {"target": preset.target})
