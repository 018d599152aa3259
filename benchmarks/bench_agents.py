"""Is `load` right on servers with known delays, and what does `grader` find in reasoning-gym?"""

import json
import math
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import common
from common import HERE, VENVS, heading, row, value

import envmeter

TEXT = VENVS / "text/bin/python"
LONG_TAILED_S = math.exp((math.log(5) / 2.326) ** 2 / 2)
"""The mean of a log-normal time with the median 1 and the p99 5."""
# Server, thinking, and the true rate and p99 of 256 sessions.
SERVERS = [
    ("Steady", "1", 256 / 1.2, 200),
    ("Steady", "1,5", 256 / (LONG_TAILED_S + 0.2), 200),
    ("Tailed", "1", 256 / 1.0725, 500),
    ("Pooled", "0.5", 160, 1100),
]


def accuracy():
    """256 sessions, for the default 10 s. Target: within 10% of the truth."""
    heading("Server", "`--think`", "True steps/s", "Reported", "True p99, ms", "Reported")
    for name, think, rate, p99_ms in SERVERS:
        with common.server([HERE / "served.py", name]) as url:
            report = envmeter.load(url, sessions=256, think=think)
        found = (value(report, "load", each).value for each in ("steps_per_s", "step_p99_ms"))
        row(name, think, f"{rate:.0f}", f"{next(found):.0f}", p99_ms, f"{next(found):,.0f}")


def many():
    """2,000 sessions that think for 5 s. Target: under 300 MB in the client."""
    with common.server([HERE / "served.py", "Steady"]) as url:
        report = envmeter.load(url, sessions=2000, think=5, duration=15)
    heading("True steps/s", "Reported", "The client's MB", "Its cores")
    rate, mb, cores = (
        value(report, "load", m).value for m in ("steps_per_s", "client_mb", "client_cores")
    )
    row(f"{2000 / 5.2:.0f}", f"{rate:.0f}", f"{mb:.0f}", f"{cores:.2f}")


def search():
    """The pooled server, with thinking of 1 s. A step takes over 300 ms from 209 sessions on."""
    with common.server([HERE / "served.py", "Pooled"]) as url:
        report = envmeter.load(url, think=1, p99_ms=300, duration=6)
    print(report)


def graders():
    """Every dataset of reasoning-gym, on ten tasks. A plain script confirms each error."""
    listing = "from reasoning_gym.factory import DATASETS; print(*sorted(DATASETS))"
    names = subprocess.check_output([TEXT, "-c", listing], text=True).split()
    heading("Dataset", "Finding", "Reply", "A plain script gets")
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(_grade, names))
    print(f"\n{len(names)} datasets:", {each: results.count(each) for each in set(results)})


def _grade(name):
    words = [f"reasoning_gym:{name}", "--python", TEXT, "--tasks", "0,1,2,3,4,5,6,7,8,9", "--json"]
    done = subprocess.run(
        [*common.ENVMETER, "grader", *words, "--timeout", "20"], capture_output=True
    )
    if done.returncode == 2:
        return "needs settings"
    errors = [each for each in json.loads(done.stdout)["findings"] if each["severity"] == "error"]
    for finding in errors:
        answer = (finding["case"] or {}).get("answer")
        row(
            f"`{name}`",
            finding["code"],
            answer,
            _confirm(name, answer) if answer else finding["message"][:200],
        )
    return "errors" if errors else "no error"


def _confirm(name, answer):
    variables = os.environ | {"PYTHONPATH": str(HERE.parent / "src")}
    command = [TEXT, HERE / "plain_grading.py", name, answer]
    try:
        return subprocess.run(
            command, env=variables, capture_output=True, text=True, timeout=60
        ).stdout.strip()
    except subprocess.TimeoutExpired:
        return "no result in 60 s"


if __name__ == "__main__":
    common.main(accuracy, many, search, graders)
