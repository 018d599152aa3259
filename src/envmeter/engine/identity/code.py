"""Records the code and the data that a run's workers use, and tells later whether they changed."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from envmeter.engine.identity.data_files import DataFiles, fingerprint
from envmeter.model import Case, Record, Target, Trial, decode
from envmeter.model.recorder import Recorder
from envmeter.options import BaseOptions, syntax_of
from envmeter.targets.addresses import PICKLE_SUFFIX

if TYPE_CHECKING:  # Reading a record loads no runner.
    from envmeter.runner.local_host import LocalHost

PROBE = "code"
MISSING = "missing"


@dataclass(frozen=True)
class Code:
    """The fingerprints of some of a run's code and data.

    A run has several of these, since its workers import more as they go.
    """

    files: dict[str, str] = field(default_factory=dict)
    """Path -> digest, for code that is not installed."""
    packages: dict[str, str] = field(default_factory=dict)
    """The path of an installed package's first file -> its version."""
    inputs: dict[str, str] = field(default_factory=dict)
    """What only the main process knows: its interpreter, and what the options point to."""
    data: dict[str, str] | None = None
    """Path -> fingerprint, for the other files that workers read. None if they were not noted."""


class CodeLog:
    """Records each file when a worker first reports it. Give `note` to a host as its callback."""

    def __init__(self, recorder: Recorder, options: BaseOptions, host: "LocalHost") -> None:
        self._recorder, self._lock = recorder, threading.Lock()
        self._inputs, self._data = inputs_of(options), DataFiles(host.accesses(), host.folder)
        self._protection = host.protection
        self._seen: set[str] | None = None

    def note(self, files: list[str], packages: list[str]) -> None:
        with self._lock:
            inputs = {}
            if self._seen is None:  # By now, the record holds the trials of a run that is resumed.
                noted = list(_codes(self._recorder.record))
                self._seen = {
                    path
                    for earlier in noted
                    for path in (*earlier.files, *earlier.packages, *(earlier.data or ()))
                }
                inputs = {} if noted else self._inputs
            code = Code(
                {path: _digest(path) for path in files if path not in self._seen},
                {path: _version(path) for path in packages if path not in self._seen},
                inputs,
                self._fingerprints([path for path in self._data.new() if path not in self._seen]),
            )
            self._seen.update(code.files, code.packages, code.data or ())
            if code != Code(data={}):
                self._recorder.add(Trial(PROBE, Case(Target("")), data=code))

    def _fingerprints(self, paths: list[str]) -> dict[str, str]:
        """Fingerprint these paths, without the files that workers created and the run removes."""
        temporary = self._protection.created() if self._protection and paths else set[Path]()
        return {path: fingerprint(path, without=temporary) for path in paths}


def changes(earlier: Record, options: BaseOptions) -> list[str]:
    """List the code, data files and packages that have changed since the earlier run."""
    if not (codes := list(_codes(earlier))):
        has_results = earlier.trials or earlier.parts
        return ["its code, which that run did not note"] if has_results else []
    if any(code.data is None for code in codes):
        return ["its data files, which that run did not note"]
    earlier_inputs = next((code.inputs for code in codes if code.inputs), {})
    changed = [
        name for name, now in inputs_of(options).items() if earlier_inputs.get(name, now) != now
    ]
    for code in codes:
        changed += [_shown(path) for path, digest in code.files.items() if _digest(path) != digest]
        changed += [
            _shown(path)
            for path, before in (code.data or {}).items()
            if fingerprint(path) != before
        ]
        for path, version in code.packages.items():
            if (now := _version(path)) != version:
                changed.append(f"{_package_at(path)} ({version} to {now})")
    return list(dict.fromkeys(changed))


def inputs_of(options: BaseOptions) -> dict[str, str]:
    """Return digests of the interpreter, `PYTHONPATH`, and the files that the options name."""
    path = os.environ.get("PYTHONPATH", "")
    inputs = {"the interpreter": f"{sys.prefix} {sys.version}", "PYTHONPATH": path}
    for name, option in options.declared().items():
        value, syntax = getattr(options, name), syntax_of(option.hint)
        if (
            isinstance(value, str)
            and option.saved
            and (syntax.is_path or value.endswith(PICKLE_SUFFIX))
        ):
            inputs[f"the code or file of {name}"] = _digest(value)
    return {
        name: hashlib.sha256(os.fsencode(text)).hexdigest()[:16] for name, text in inputs.items()
    }


def _codes(record: Record) -> Iterator[Code]:
    yield from (decode(Code, trial.data) for trial in record.of(PROBE))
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
    """Return the version of the package that holds this file.

    It is read from beside the package, which may belong to another interpreter.
    """
    site, name = path.rpartition("-packages/")[0] + "-packages", _package_at(path)
    for distribution in metadata.distributions(name=name, path=[site]):
        return distribution.version
    # Its distribution has another name, as Pillow has for PIL.
    owners = (
        file
        for file in Path(site).glob("*.dist-info/top_level.txt")
        if name in file.read_text().split()
    )
    return next((owner.parent.stem.partition("-")[2] for owner in owners), None) or _digest(path)


def _shown(path: str) -> str:
    return path.removeprefix(f"{Path.cwd()}/") or "the files in this folder"
