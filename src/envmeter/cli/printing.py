"""Prints to streams that may be closed, full, or limited to ASCII."""

import codecs
import os
import sys
from typing import Any, TextIO, cast

from rich.console import Console

from envmeter.engine import registry
from envmeter.model import Report
from envmeter.views import json, terminal
from envmeter.views.document import Document

_SPELL_OUT = "envmeter.spell_out"
ASCII_SPELLINGS = {"±": "+/-", "µ": "u", "•": "*", "─": "-", "…": "..."}


class Unfailing:
    """A stream for progress and messages. Losing those is not worth ending a run for."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            silence(self._stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def error_console() -> Console:
    return Console(file=cast(TextIO, Unfailing(sys.stderr)))


def prepare_streams() -> None:
    codecs.register_error(_SPELL_OUT, _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors=_SPELL_OUT)


def print_report(report: Report, *, as_json: bool, verbose: bool) -> bool:
    """Print the report, and return whether that worked. A closed pipe, as with `head`, counts."""
    document = Document(report, registry.view)
    try:
        if as_json:
            sys.stdout.write(json.render(document))
        elif sys.stdout.isatty():
            terminal.show(document, Console(highlight=False), verbose=verbose)
        else:
            sys.stdout.write(terminal.as_text(document, verbose=verbose) + "\n")
        sys.stdout.flush()
    except OSError as error:
        silence(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            record_note = f" Its record is {report.record}." if report.record else ""
            print_error(f"The report could not be printed: {error.strerror}.{record_note}")
            return False
    return True


def print_error(message: str) -> None:
    Unfailing(sys.stderr).write(f"Error: {message}\n")


def silence(stream: TextIO) -> None:
    """Redirect a stream to /dev/null, or Python's last flush of it would fail too."""
    nothing = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nothing, stream.fileno())
    os.close(nothing)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Replace characters that the stream cannot encode with ASCII: a codec error handler."""
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return "".join(ASCII_SPELLINGS.get(char) or ascii(char)[1:-1] for char in missing), error.end
