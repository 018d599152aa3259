"""Describes what a release promises: its public surface, and the report of each sample record.

Run with a release on the path, it writes the files that `test_release.py` holds later code to.
"""

import dataclasses
import inspect
import json
from pathlib import Path

import click

import envmeter
from envmeter.cli import main

HERE = Path(__file__).parent
SAMPLES = sorted((HERE.parent / "records").glob("*.jsonl"))


def parameters(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def members(kind):
    """A class's own public members: a method with its parameters, anything else with None."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("envmeter.")]
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    found = {name: getattr(kind, name, None) for name in sorted(names)}
    methods = {name: parameters(each) for name, each in found.items() if inspect.isroutine(each)}
    return dict.fromkeys(found) | methods


def flags(command, name="envmeter"):
    """For each command and subcommand: its flags, and what each one takes."""
    options = [each for each in command.params if isinstance(each, click.Option)]
    found = {
        name: {
            flag: "nothing" if each.is_flag else "several" if each.multiple else "one"
            for each in options
            for flag in each.opts
        }
    }
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= flags(subcommand, f"{name} {word}")
    return found


def surface():
    public = {name: getattr(envmeter, name) for name in envmeter.__all__}
    classes = {name: each for name, each in public.items() if inspect.isclass(each)}
    functions = {name: each for name, each in public.items() if name not in classes}
    built = {name: each for name, each in classes.items() if name != "UsageError"}
    return {
        "signatures": {name: parameters(each) for name, each in (functions | built).items()},
        "members": {name: members(each) for name, each in classes.items()},
        "abstract": {n: sorted(getattr(c, "__abstractmethods__", ())) for n, c in classes.items()},
        "commands": flags(main),
    }


def report(sample):
    """All of a sample's JSON but the path of its file and the wording of its findings."""
    opened = envmeter.report(sample)
    found = opened.to_dict() | {"exit_status": opened.exit_status}
    del found["record"]
    for finding in found["findings"]:
        del finding["message"]
    return found


def dumps(value, depth):
    """JSON with one line for each value at that depth, such as a row of a table."""
    if depth == 0 or not value or not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, list):
        return "[\n" + ",\n".join(dumps(each, 0) for each in value) + "]"
    lines = (f"{json.dumps(key)}: {dumps(each, depth - 1)}" for key, each in value.items())
    return "{\n" + ",\n".join(lines) + "}"


if __name__ == "__main__":
    (HERE / "surface.json").write_text(dumps(surface(), 2) + "\n")
    for sample in SAMPLES:
        if not (file := HERE / "reports" / f"{sample.stem}.json").exists():
            file.write_text(dumps(report(sample), 3) + "\n")
