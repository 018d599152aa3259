"""Reads a suite's file, and checks all of it."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from envmeter.errors import UsageError
from envmeter.model.codec import Json, encode
from envmeter.model.secrets import Scrubber
from envmeter.studies import addresses, catalog, options, tomlfile
from envmeter.studies.sensitivity.options import ONLY_FOR
from envmeter.studies.suite.budgets import BUDGETS

STUDIES = (*catalog.SINGLE, "audit")
MOST_RUNS = 500

_WRITTEN = (*STUDIES, "sensitivity actions", "sensitivity tasks")
_MERGED = ("env_arg", "base_arg", "new_arg", "trainer_arg")


@dataclass(frozen=True)
class Entry:
    """One study of one target."""

    name: str
    study: str
    settings: dict[str, Json]
    budgets: dict[str, float] = field(default_factory=dict)


def read(path: Path) -> tuple[Entry, ...]:
    whole = tomlfile.keyed(tomlfile.read(path, "suite"), ("defaults", "run"), f"The suite {path}")
    defaults, runs = whole.get("defaults", {}), whole.get("run")
    if not (isinstance(defaults, dict) and runs and isinstance(runs, list)) or not all(
        isinstance(each, dict) for each in runs
    ):
        raise UsageError(
            f"The suite {path} needs a [[run]] table for each run, with a study and a target, and "
            "may have one [defaults] table."
        )
    defaults = tomlfile.keyed(defaults, _keys(STUDIES), f"{path}: [defaults]")
    entries: list[Entry] = []
    for number, table in enumerate(runs, 1):
        for entry in _entries(table, defaults, f"{path}: run {number}"):
            entries.append(entry)
            if len(entries) > MOST_RUNS:
                raise UsageError(f"The suite {path} makes over {MOST_RUNS} runs: split it.")
    for unused in sorted(defaults.keys() & BUDGETS.keys()):
        if not any(unused in entry.budgets for entry in entries):
            raise UsageError(
                f"{path}: [defaults] sets {unused}, and no run measures that. Add a run of "
                f"{' or '.join(BUDGETS[unused].studies)}, or remove the line."
            )
    return tuple(_named_apart(entries))


def _keys(studies: Collection[str]) -> list[str]:
    names = [name for study in studies for name in catalog.option_names(study)]
    budgets = [name for name, budget in BUDGETS.items() if set(studies) & set(budget.studies)]
    return list(dict.fromkeys(["study", "name", *names, *budgets]))


def _entries(table: dict[str, Any], defaults: dict[str, Any], where: str) -> Iterator[Entry]:
    """A default holds for the studies that have such an option; a run's own key needs one."""
    own = tomlfile.keyed(table, _keys(STUDIES), where)
    given = defaults | own
    for needed in ("study", "target"):
        if not given.get(needed):
            raise UsageError(f'{where} has no {needed}. Add a line such as: {needed} = "..."')
    targets = given["target"] if isinstance(given["target"], list) else [given["target"]]
    with _placed(where):
        studies = [_study(str(each)) for each in options.items("study", given["study"])]
    names = dict.fromkeys(study for study, _ in studies)
    tomlfile.keyed(own, _keys(names), f"{where}, of {' and '.join(names)},")
    with _placed(where):
        for key in own.keys() & defaults.keys() & set(_MERGED):
            given[key] = options.arguments(key, defaults[key]) | options.arguments(key, own[key])
        for target, (study, mode) in product(targets, studies):
            words = [target, study, mode]
            if name := given.get("name"):  # With only what tells its runs apart.
                words = [name, *words[:1] * (len(targets) > 1), *words[1:] * (len(studies) > 1)]
            chosen = {"target": target, "mode": mode or given.get("mode", "actions")}
            shared = given if len(studies) > 1 else defaults.keys() - own.keys()
            others = (keys for each, keys in ONLY_FOR.items() if each != chosen["mode"])
            chosen |= {key: None for keys in others for key in keys if key in shared}
            yield _entry(" ".join(map(str, filter(None, words))), study, given | chosen)


@contextmanager
def _placed(where: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{where}: {options.as_keys(str(error))}") from None


def _study(text: str) -> tuple[str, str]:
    study, _, mode = options.choice("study", " ".join(text.split()), _WRITTEN).partition(" ")
    return study, mode


def _entry(name: str, study: str, given: dict[str, Any]) -> Entry:
    budgets = {
        key: options.positive(key, given[key], most=10**15)
        for key, budget in BUDGETS.items()
        if key in given and study in budget.studies
    }
    return Entry(name, study, encode(catalog.settings(study, given, addresses.written)), budgets)


def _named_apart(entries: list[Entry]) -> Iterator[Entry]:
    seen = Counter[str]()
    for entry in entries:
        name = stem = Scrubber(entry.settings)(entry.name)  # As it will be stored and shown.
        while seen[name]:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] += 1
        yield replace(entry, name=name)
