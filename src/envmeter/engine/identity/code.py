"""Notes the code that a run's workers import, and tells later whether it has changed."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib import metadata
from pathlib import Path

from envmeter.model import Case, Record, Target, Trial, decode, encode
from envmeter.model.recorder import Recorder
from envmeter.options import BaseOptions, syntax_of
from envmeter.targets.addresses import PICKLE_SUFFIX

PROBE = "code"
MISSING = "missing"


@dataclass(frozen=True)
class Code:
    """A run has several of these, since its workers import more as they go."""

    files: dict[str, str] = field(default_factory=dict)
    """Path -> digest, for code that is not installed."""
    packages: dict[str, str] = field(default_factory=dict)
    """The path of an installed package's first file -> its version."""
    inputs: dict[str, str] = field(default_factory=dict)
    """What only the main process knows: its interpreter, and what the options point to."""


class CodeLog:
    """Give `note` to a host. It records each file when a worker first reports it."""

    def __init__(self, recorder: Recorder, options: BaseOptions) -> None:
        self._recorder, self._lock = recorder, threading.Lock()
        self._inputs = inputs_of(options)

    def note(self, files: list[str], packages: list[str]) -> None:
        with self._lock:
            noted = list(_codes(self._recorder.record))  # With those of a run that was resumed.
            seen = {path for each in noted for path in (*each.files, *each.packages)}
            code = Code(
                {each: _digest(each) for each in files if each not in seen},
                {each: _version(each) for each in packages if each not in seen},
                {} if noted else self._inputs,
            )
            if code != Code():
                self._recorder.add(Trial(PROBE, Case(Target("")), data=encode(code)))


def changes(earlier: Record, options: BaseOptions) -> list[str]:
    """Name what is no longer as it was in the earlier run."""
    if not (codes := list(_codes(earlier))):
        has_results = earlier.trials or earlier.parts
        return ["its code, which that run did not note"] if has_results else []
    then = next((each.inputs for each in codes if each.inputs), {})
    found = [name for name, now in inputs_of(options).items() if then.get(name, now) != now]
    for code in codes:
        found += [_shown(path) for path, digest in code.files.items() if _digest(path) != digest]
        for path, version in code.packages.items():
            if (now := _version(path)) != version:
                found.append(f"{_package_at(path)} ({version} to {now})")
    return list(dict.fromkeys(found))


def inputs_of(options: BaseOptions) -> dict[str, str]:
    path = os.environ.get("PYTHONPATH", "")
    found = {"the interpreter": f"{sys.prefix} {sys.version}", "PYTHONPATH": path}
    for name, option in options.declared().items():
        value, syntax = getattr(options, name), syntax_of(option.hint)
        if (
            isinstance(value, str)
            and option.saved
            and (syntax.is_path or value.endswith(PICKLE_SUFFIX))
        ):
            found[f"the code or file of {name}"] = _digest(value)
    return {name: hashlib.sha256(os.fsencode(x)).hexdigest()[:16] for name, x in found.items()}


def _codes(record: Record) -> Iterator[Code]:
    yield from (decode(Code, each.data) for each in record.of(PROBE))
    for part in record.parts:
        yield from _codes(part)


def _digest(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return MISSING
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, partial(hashlib.blake2b, digest_size=8)).hexdigest()


def _package_at(path: str) -> str:
    return path.rpartition("-packages/")[2].partition("/")[0].partition(".")[0]


def _version(path: str) -> str:
    """Look beside the package, since it may belong to another interpreter."""
    site, name = path.rpartition("-packages/")[0] + "-packages", _package_at(path)
    for each in metadata.distributions(name=name, path=[site]):
        return each.version
    # Its distribution has another name, as Pillow has for PIL.
    owners = (
        x for x in Path(site).glob("*.dist-info/top_level.txt") if name in x.read_text().split()
    )
    return next((each.parent.stem.partition("-")[2] for each in owners), None) or _digest(path)


def _shown(path: str) -> str:
    return path.removeprefix(f"{Path.cwd()}/")
