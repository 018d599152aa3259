import json
import socket
import subprocess
import sys
from pathlib import Path

import envmeter
from envmeter.engine import registry
from envmeter.model import store
from envmeter.views.document import Document

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "envmeter"]
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
"""Put before a command that starts Ray or a simulator: it then has no way out."""
QUICK = {"rounds": 1, "duration": 0.05}


def quick(target, backend="loop", **options):
    fixed = options.keys() & {"steps", "episodes"}
    return envmeter.throughput(
        target, backend=backend, **({"rounds": 1} if fixed else QUICK) | options
    )


def cli(*words, under=(), **options):
    command = [*map(str, under), *COMMAND, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert "envmeter/" not in done.stderr or "Traceback" not in done.stderr, done.stderr
    return done


def saved(done):
    """The report of a command that was run with --json."""
    assert done.stdout, done.stderr
    return envmeter.report(strict_json(done.stdout)["record"])


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: 1 / 0)


def venv(name):
    """A further venv's interpreter; `make test-extended` prepares them."""
    python = ROOT / ".venvs" / name / "bin/python"
    assert python.exists(), "run make test-extended"
    return python


def row(report, table=None, **case):
    rows = report.tables[table or next(iter(report.tables))]
    (found,) = (each for each in rows if case.items() <= each.case.items())
    return found


def value(report, metric, table=None, **case):
    found = row(report, table, **case)
    assert found.status == "ok", found.error
    return found.metrics[metric].value


def statuses(report, key="backend"):
    return {each.case[key]: each.status for each in next(iter(report.tables.values()))}


def codes(report, severity=None):
    return [each.code for each in report.findings if severity in (None, each.severity)]


def message(report, code):
    found = [each.message for each in report.findings if each.code == code]
    assert found, report
    return found[0]


def timings(report, backend):
    trials = store.read(report.record).of("timing")
    return [each.data for each in trials if each.case.backend == backend and each.data]


def document(report):
    return Document(report, registry.view)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
