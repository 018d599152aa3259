"""Describes what a release promises: its public surface, and the report of each sample record.

Run with a release on the path, it writes the files that `test_release.py` holds later code to.
"""

import inspect
import json
from pathlib import Path

import click

import envmeter
from envmeter.cli import main

HERE = Path(__file__).parent
SAMPLES = sorted((HERE.parent / "records").glob("*.jsonl"))
SHOWN = {
    "Adapter": "reset advance random_actions describe close reseeds vector size player",
    "Counts": "steps episodes lengths agent_steps",
    "Outcome": "observation reward terminated truncated info",
    "Player": "reset step action_space seed_actions sample mask observation_space",
    "Report": "study name command started complete record parts settings machine tables findings "
    "exit_status rows to_dict assert_ok",
    "Rollout": "samples fingerprints",
    "SharedVectorEnv": "reset step call get_attr set_attr",
    "Trainer": "restore start sample learn act fingerprint save stop signals minibatch epochs "
    "algorithm note companions",
    "Work": "task frame_skip details",
}
"""The members that the manual shows. All others may change."""
UNPINNED = ("Interrupted", "Report", "UsageError", "SharedVectorEnv")
"""Users never build the first three. The last takes several orders of arguments, which the vector's
own tests hold it to."""


def parameters(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def members(name):
    """The members of a class that the manual shows: a method with its parameters, or None."""
    kind = getattr(envmeter, name)
    fields = {field.name for field in getattr(kind, "__dataclass_fields__", {}).values()}
    found = {
        n: getattr(kind, n, None) for n in SHOWN[name].split() if hasattr(kind, n) or n in fields
    }
    return {n: parameters(each) if inspect.isroutine(each) else None for n, each in found.items()}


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
    for word in command.list_commands(None) if isinstance(command, click.Group) else ():
        found |= flags(command.get_command(None, word), f"{name} {word}")
    return found


def surface():
    public = {name: getattr(envmeter, name) for name in envmeter.__all__}
    classes = {name: each for name, each in public.items() if inspect.isclass(each)}
    return {
        "signatures": {n: parameters(each) for n, each in public.items() if n not in UNPINNED},
        "members": {name: members(name) for name in SHOWN},
        "abstract": {n: sorted(getattr(classes[n], "__abstractmethods__", ())) for n in SHOWN},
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
