"""`envmeter.compare`: times two live sides, or compares two records."""

import math
import os
from pathlib import Path
from typing import Any, TypeGuard

from envmeter.api import saving
from envmeter.api.signatures import takes_its_options
from envmeter.api.study import Report, run_study
from envmeter.api.types import File
from envmeter.compat import envpool_presets
from envmeter.errors import UsageError
from envmeter.runner import machine
from envmeter.studies.compare import records
from envmeter.studies.compare.options import Options
from envmeter.views import files


@takes_its_options
def compare(**given: Any) -> Report:
    """Tell whether `new` is faster or slower than `base`, by more than `threshold` percent.

    The sides are two targets; one target at the commit `against` and in the working tree; one
    target with different `base_*` and `new_*` options; or two saved records. With `gate`, a slower
    new side is an error finding; with `strict`, so is a result that is inconclusive, partial or
    unfair, or whose sides give different data. A `preset` gives EnvPool's table as a `throughput`
    report instead.
    """
    base, new = given["target"], given["new"]
    if given["preset"] is not None:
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
