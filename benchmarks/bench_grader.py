"""How fast is a dataset probed, and in how much memory?"""

import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import common
import psutil
from common import ENVMETER, heading, row

EXACT_MATCH = """
def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    return float(solution_str.rpartition("#### ")[2].strip() == ground_truth)
"""


def _command(rows, suffix, *options):
    """Write a dataset of so many rows, with prompts of 500 characters, and return its command."""
    import pandas

    tasks = [{"prompt": f"Say {n}.".ljust(500), "answer": str(n)} for n in range(1, rows + 1)]
    if suffix == "parquet":
        pandas.DataFrame(tasks).to_parquet("tasks.parquet")
    else:
        Path("tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    Path("exact.py").write_text(EXACT_MATCH)
    return [*ENVMETER, "grader", "exact.py:compute_score", f"--dataset=tasks.{suffix}", *options]


def speed():
    """The whole command on 1,000 tasks of an exact-match grader. Target: 10 s."""
    heading("Median of 3, s")
    command = _command(1000, "jsonl", "--tasks=all")
    row(f"{median(common.seconds_of(command) for _ in range(3)):.1f}")


def memory():
    """The peak of the largest process. Target: the same for 100,000 rows as for 10,000."""
    heading("File", "Tasks", "10,000 rows, MB", "100,000 rows, MB", "Ratio", "Seconds for 100,000")
    for suffix, tasks in (("jsonl", "a sample"), ("parquet", "a sample"), ("jsonl", "all")):
        options = ["--tasks=all", "--budget=3600"] if tasks == "all" else []
        (small, _), (large, seconds) = (
            _peak(_command(n, suffix, *options)) for n in (10**4, 10**5)
        )
        row(suffix, tasks, f"{small:.0f}", f"{large:.0f}", f"{large / small:.2f}", f"{seconds:.0f}")


def _peak(command):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in [process, *process.children(True)]))
        time.sleep(0.05)
    assert process.returncode == 0
    return peak / 2**20, time.perf_counter() - start


if __name__ == "__main__":
    common.main(speed, memory)
