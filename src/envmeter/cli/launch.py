"""Calls a public function for a command, prints its report, and exits with its status."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NoReturn

import envmeter
from envmeter.errors import NOT_ON_WINDOWS
from envmeter.model import Report
from envmeter.model.secrets import Scrubber
from envmeter.views.text import printable

NOT_PRINTED = 1
BAD_USAGE = 2
INTERRUPTED = 130


def launch(
    function: str, /, *arguments: Any, as_json: bool, verbose: bool, **options: Any
) -> NoReturn:
    if sys.platform == "win32":
        sys.stderr.write(f"Error: {NOT_ON_WINDOWS}\n")
        sys.exit(BAD_USAGE)
    keywords = {name: value for name, value in options.items() if value is not None and value != ()}
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # nohup ignores SIGHUP.
            signal.signal(number, signal.default_int_handler)
    try:
        from envmeter.cli import printing

        printing.prepare_streams()
        with _stdout_to_stderr() if as_json else nullcontext():
            report, status = _run_with_progress(function, arguments, keywords)
        is_printed = printing.print_report(report, as_json=as_json, verbose=verbose)
        sys.exit(status if is_printed else status or NOT_PRINTED)
    except envmeter.UsageError as error:
        printing.print_error(printable(Scrubber([list(arguments), keywords]).text(str(error))))
        sys.exit(BAD_USAGE)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Keep standard output for the JSON, whatever a command that we run prints."""
    saved_stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved_stdout, 1)
        os.close(saved_stdout)


def _run_with_progress(function: str, arguments: Any, keywords: Any) -> tuple[Report, int]:
    from envmeter.cli.printing import error_console
    from envmeter.runner.progress import watcher
    from envmeter.views.progress import ProgressView

    # Look it up now: after an interrupted import of NumPy, importing it again would fail.
    interrupted = envmeter.Interrupted
    with ProgressView(error_console()) as progress:
        watcher.set(progress)
        try:
            report = getattr(envmeter, function)(*arguments, **keywords)
        except interrupted as interruption:
            return interruption.report, INTERRUPTED
    return report, report.exit_status
