"""Calls a public function for a command, prints its report, and exits with its status."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NoReturn

import envmeter
from envmeter.engine import registry
from envmeter.model import Report
from envmeter.model.secrets import Scrubber
from envmeter.views.text import printable

BAD_USAGE = 2
INTERRUPTED = 130


def launch(function: str, /, *arguments: Any, as_json: bool, **options: Any) -> NoReturn:
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    try:
        with _output_to_errors() if as_json else nullcontext():
            report, status = _run_with_progress(function, arguments, given)
    except envmeter.UsageError as error:
        sys.stderr.write(f"Error: {printable(Scrubber()(str(error)))}\n")
        sys.exit(BAD_USAGE)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    _print(report, as_json)
    sys.exit(status)


@contextmanager
def _output_to_errors() -> Iterator[None]:
    """Keep standard output for the JSON, whatever a command that we run prints."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def _run_with_progress(function: str, arguments: Any, given: Any) -> tuple[Report, int]:
    from rich.console import Console

    from envmeter.runner.progress import watcher
    from envmeter.views.progress import ProgressView

    # Looked up now: after an interrupted import of NumPy, importing it again would fail.
    interrupted = envmeter.Interrupted
    with ProgressView(Console(stderr=True)) as progress:
        watcher.set(progress)
        try:
            report = getattr(envmeter, function)(*arguments, **given)
        except interrupted as interruption:
            return interruption.report, INTERRUPTED
    return report, report.exit_status


def _print(report: Report, as_json: bool) -> None:
    from rich.console import Console

    from envmeter.views import json, terminal
    from envmeter.views.document import Document

    document = Document(report, registry.view)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    if as_json:
        sys.stdout.write(json.render(document))
    elif sys.stdout.isatty():
        terminal.show(document, Console(highlight=False))
    else:
        sys.stdout.write(terminal.as_text(document) + "\n")
