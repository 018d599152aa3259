"""Text helpers for all views: escapes untrusted text, and formats paths and the machine line."""

import re
from pathlib import Path

from envmeter.model import Json, Report

# Control characters, what reorders or hides text, halves of surrogate pairs, and what XML bans.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Escape every character that a terminal would act on."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(value: Json) -> str:
    return printable("" if value is None else str(value)).replace("\n", "\\n").replace("\t", "\\t")


def file_name(text: str) -> str:
    """Make text safe for part of a file name: no folders, and at most 60 bytes."""
    return re.sub(r"[^\w.-]", "_", text).encode()[:60].decode(errors="ignore")


def relative_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def machine_line(report: Report) -> str:
    machine = report.machine
    if not machine.get("system"):
        return ""
    python = machine.get("packages", {}).get("python", machine["python"])
    cores = f"{machine['usable_cores']:g} usable cores"
    commit = machine["git_commit"] and f"commit {machine['git_commit'][:8]}"
    parts = [machine["cpu"], cores, *dict.fromkeys(machine["gpus"]), f"Python {python}", commit]
    return one_line(", ".join(filter(None, parts)))
