"""How long do pages take?"""

import shutil
from pathlib import Path

import common
from common import ENVMETER, heading, row

import envmeter


def pages():
    """`envmeter report -o page.html` at ten times the usual size. Targets: 5 s and 5 MB."""
    heading("Records", "Their MB", "Seconds", "The page's MB")
    demo = "envmeter.demos.compiler:Compiler"
    envmeter.sensitivity("actions", demo, trials=1000, output="actions.jsonl")
    envmeter.sensitivity("tasks", "CartPole-v1", tasks=range(100), output="tasks.jsonl")
    envmeter.audit("LunarLander-v3", output="0.jsonl")
    audits = ["0.jsonl", *(shutil.copy("0.jsonl", f"{n}.jsonl") for n in range(1, 10))]
    for name, records in (
        ("1,000 trials of each of the compiler's actions", ["actions.jsonl"]),
        ("100 tasks", ["tasks.jsonl"]),
        ("10 audits", audits),
    ):
        seconds = common.seconds_of([*ENVMETER, "report", *records, "-o", "page.html"])
        row(name, _megabytes(records), f"{seconds:.1f}", _megabytes(["page.html"]))


def _megabytes(files):
    return f"{sum(Path(each).stat().st_size for each in files) / 1e6:.2f}"


if __name__ == "__main__":
    common.main(pages)
