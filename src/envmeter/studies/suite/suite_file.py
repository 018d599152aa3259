"""Reads and validates a suite's TOML file, and expands it into one entry per run."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from envmeter.engine import registry
from envmeter.errors import UsageError
from envmeter.model import Json
from envmeter.model.secrets import Scrubber
from envmeter.options import Option, base_type, choice, items, toml_file, validate
from envmeter.options.json_values import arguments
from envmeter.options.toml_file import as_keys
from envmeter.studies.suite.budgets import BUDGETS

MAX_RUNS = 500
Limit = Annotated[float, Interval(gt=0, le=10**15)]


@dataclass(frozen=True)
class Entry:
    """One study of one target."""

    name: str
    study: str
    settings: dict[str, Json]
    budgets: dict[str, float] = field(default_factory=dict)


def read(path: Path) -> tuple[Entry, ...]:
    top = toml_file.keyed(toml_file.read(path, "suite"), ("defaults", "run"), f"The suite {path}")
    defaults, runs = top.get("defaults", {}), top.get("run")
    runs_are_tables = isinstance(runs, list) and all(isinstance(run, dict) for run in runs)
    if not (runs and runs_are_tables and isinstance(defaults, dict)):
        raise UsageError(
            f"The suite {path} needs a [[run]] table for each run, with a study and a target, and "
            "may have one [defaults] table."
        )
    defaults = toml_file.keyed(defaults, _keys(registry.target_studies()), f"{path}: [defaults]")
    entries: list[Entry] = []
    for number, table in enumerate(runs, 1):
        for entry in _entries(table, defaults, f"{path}: run {number}"):
            entries.append(entry)
            if len(entries) > MAX_RUNS:
                raise UsageError(f"The suite {path} makes over {MAX_RUNS} runs: split it.")
    for unused in sorted(defaults.keys() & BUDGETS.keys()):
        if not any(unused in entry.budgets for entry in entries):
            raise UsageError(
                f"{path}: [defaults] sets {unused}, and no run measures that. Add a run of "
                f"{' or '.join(BUDGETS[unused].studies)}, or remove the line."
            )
    return tuple(_with_unique_names(entries))


def _options(studies: Iterable[str]) -> dict[str, Option]:
    """Collect the options of these studies that a suite can set."""
    declared = (registry.options_model(study).declared() for study in studies)
    return {
        name: option
        for options in declared
        for name, option in options.items()
        if option.saved and not option.source
    }


def _keys(studies: Collection[str]) -> list[str]:
    names = list(_options(studies))
    budgets = [name for name, budget in BUDGETS.items() if set(studies) & set(budget.studies)]
    return list(dict.fromkeys(["study", "name", *names, *budgets]))


def _entries(table: dict[str, Any], defaults: dict[str, Any], where: str) -> Iterator[Entry]:
    """Expand a [[run]] table. Defaults apply where they fit; its own keys must fit some study."""
    run_keys = toml_file.keyed(table, _keys(registry.target_studies()), where)
    values = defaults | run_keys
    for needed in ("study", "target"):
        if not values.get(needed):
            raise UsageError(f'{where} has no {needed}. Add a line such as: {needed} = "..."')
    targets = values["target"] if isinstance(values["target"], list) else [values["target"]]
    with _errors_at(where):
        studies = [_study(str(item)) for item in items("study", values["study"])]
    names = dict.fromkeys(study for study, _ in studies)
    toml_file.keyed(run_keys, _keys(names), f"{where}, of {' and '.join(names)},")
    with _errors_at(where):
        for key, option in _options(names).items():
            if key in run_keys and key in defaults and base_type(option.hint) is dict:
                values[key] = arguments(key, defaults[key]) | arguments(key, run_keys[key])
        for target, (study, mode) in product(targets, studies):
            words = [target, study, mode]
            if name := values.get("name"):  # Add only what tells its runs apart.
                words = [name, target] if len(targets) > 1 else [name]
                if len(studies) > 1:
                    words += [study, mode]
            mode = mode or values.get("mode", next(iter(registry.options_model(study).modes), ""))
            # A key that is meant for several runs is left out where the mode does not have it.
            shared = values if len(studies) > 1 else defaults.keys() - run_keys.keys()
            inapplicable = [
                key
                for key, declared in _options([study]).items()
                if declared.mode not in (None, mode)
            ]
            cleared = {key: None for key in inapplicable if key in shared}
            chosen = values | cleared | {"target": target, "mode": mode}
            yield _entry(" ".join(map(str, filter(None, words))), study, chosen)


@contextmanager
def _errors_at(where: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{where}: {as_keys(str(error))}") from None


def _study(text: str) -> tuple[str, str]:
    models = registry.target_studies()
    known = [*models, *(f"{study} {mode}" for study in models for mode in models[study].modes)]
    study, _, mode = choice("study", " ".join(text.split()), known).partition(" ")
    return study, mode


def _entry(name: str, study: str, values: dict[str, Any]) -> Entry:
    keys = [key for key, budget in BUDGETS.items() if key in values and study in budget.studies]
    budgets = {key: validate(key, values[key], Limit) for key in keys}
    return Entry(name, study, registry.options_model(study).parse(values).settings(), budgets)


def _with_unique_names(entries: list[Entry]) -> Iterator[Entry]:
    name_counts = Counter[str]()
    for entry in entries:
        # Compare names as they will be stored.
        name = stem = Scrubber(entry.settings).encode(entry.name)
        while name_counts[name]:
            name_counts[stem] += 1
            name = f"{stem} ({name_counts[stem]})"
        name_counts[name] += 1
        yield replace(entry, name=name)
