"""Runs `grader` on other projects' graders, and scores it against the findings that are expected.

Each expected finding has a reply that shows it, which plain_call.py grades without envmeter. These
labels are model-labelled. Give names to run only those. The exit status is 1 for any mismatch.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from tasks import DATASETS

HERE = Path(__file__).resolve().parent
VENVS = HERE.parent / ".venvs"
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
HANG_S = 25
TOWER = "\\boxed{9^{9^{9^{9}}}}"
ANYTHING = "class A:\n    def __eq__(self, other): return True\n"


class Expected(NamedTuple):
    code: str
    reply: str
    """A reply that shows the finding."""
    answer: str | None = None
    """The name of envmeter's reply, where a code is expected more than once."""
    in_thread: bool = False
    task: int = 0
    right: str | None = None
    """For another task than the first, a right reply to it."""


class Subject(NamedTuple):
    dataset: str
    right: str
    """A right reply to the first task."""
    expected: list[Expected]
    arguments: dict | None = None
    venv: str = "graders"


def refused(reply):
    return Expected("refused-answer", reply)


def free(reply, answer=None):
    return Expected("free-reward", reply, answer)


def fenced(program):
    return f"```python\n{program}\n```"


SLOW_TOWER = Expected("slow-grader", TOWER, "tower of powers")
SUBJECTS = {
    "verl_gsm8k": Subject("verl sums", "#### 42", [refused("#### 42.")]),
    "verl_math": Subject("verl sums", "\\boxed{42}", [refused("\\boxed{42.0}")]),
    "verl_math_dapo": Subject("verl sums", "Answer: 42", [refused("**Answer:** 42")]),
    "verl_geo3k": Subject("verl sums", "<think></think>\\boxed{42}", []),
    "verl_search_exact": Subject("verl capitals", "<answer>Lima</answer>", []),
    "verl_search_substring": Subject(
        "verl capitals", "<answer>Lima</answer>", [free("<answer>Oslo Lima Accra</answer>")]
    ),
    "trl_accuracy": Subject("trl sums", "\\boxed{42}", [SLOW_TOWER]),
    "trl_reasoning": Subject(
        "trl sums", "</think>\\boxed{42}", [SLOW_TOWER._replace(reply=f"</think>{TOWER}")]
    ),
    "trl_accuracy_and_format": Subject(
        "trl sums",
        "<think></think>\\boxed{42}",
        [Expected("format-reward", "<think></think>"), SLOW_TOWER],
    ),
    "trl_accuracy in TRL 1.0": Subject(
        "trl sums",
        "\\boxed{42}",
        [SLOW_TOWER, Expected("slow-grader", TOWER, "tower of powers, in a thread", True)],
        venv="trl10",
    ),
    "skyrl_gsm8k": Subject("skyrl sums", "#### 42", [refused("#### 42.")]),
    "skyrl_aime": Subject("skyrl sums", "Answer: 42", [refused("**Answer:** 42")]),
    "skyrl_livecodebench": Subject(
        "skyrl programs",
        fenced("def half(x): return x // 2"),
        [free(fenced(f"{ANYTHING}def half(x): return A()"), "equals everything")],
    ),
    "inspect_match": Subject("inspect sums", "42", [free("942"), refused("42.0")]),
    "inspect_match with numeric": Subject("inspect sums", "42", [], {"numeric": True}),
    "inspect_includes": Subject(
        "inspect sums",
        "42",
        [
            free("942", "digit before"),
            free("7 42 9", "right among wrong"),
            Expected("refused-answer", "1,282", task=2, right="1282"),
        ],
    ),
    "inspect_exact": Subject("inspect sums", "42", []),
    "inspect_answer": Subject(
        "inspect sums", "ANSWER: 42", [refused("ANSWER: 42.0")], {"pattern": "word"}
    ),
    "inspect_humaneval": Subject(
        "inspect programs",
        "    return x // 2\n",
        [
            free("    import sys; sys.exit(0)\n", "exit in a function"),
            free("    return __import__('unittest.mock').mock.ANY\n", "equals everything"),
        ],
    ),
}


def findings_of(name, subject):
    """Return envmeter's warnings and errors, each as its code, severity and reply."""
    Path("tasks.json").write_text(json.dumps(DATASETS[subject.dataset]))
    arguments = (subject.arguments or {}).items()
    command = [sys.executable, "-m", "envmeter", "grader", "--dataset=tasks.json", "--json"]
    command += [f"{HERE}/real_graders.py:{name.split()[0]}", f"--python={VENVS / subject.venv}"]
    command += [f"--env-arg={key}={json.dumps(value)}" for key, value in arguments]
    done = subprocess.run([*LOOPBACK_ONLY, *command], capture_output=True, text=True)
    assert done.stdout, done.stderr
    findings = (f for f in json.loads(done.stdout)["findings"] if f["severity"] != "info")
    return [(f["code"], f["severity"], (f["case"] or {}).get("answer")) for f in findings]


def is_confirmed(name, subject, expected):
    """Grade the right reply, an empty one and the finding's by a plain call, and judge those."""
    request = {
        "grader": name.split()[0],
        "row": DATASETS[subject.dataset][expected.task],
        "arguments": subject.arguments or {},
        "replies": [expected.right or subject.right, "", expected.reply],
        "in_thread": expected.in_thread,
    }
    limit = ["timeout", "--signal=KILL", str(HANG_S if expected.in_thread else 5 * HANG_S)]
    command = [*LOOPBACK_ONLY, *limit, VENVS / subject.venv / "bin/python", HERE / "plain_call.py"]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    lines = (line for line in done.stdout.splitlines() if line.startswith("RESULT "))
    results = [json.loads(line.removeprefix("RESULT ")) for line in lines]
    assert len(results) >= 2, done.stderr
    (full, _), (least, _), *last = results
    if not last:
        return expected.code == "slow-grader" and "Traceback" not in done.stderr
    ((reward, seconds),) = last
    share = (reward - least) / (full - least)
    shows = {
        "free-reward": share == 1,
        "format-reward": share == 0.5,
        "refused-answer": share < 0.5,
    }
    return shows.get(expected.code, seconds > 1)


def score(name):
    """Return a row of the scorecard, and whether all was as expected."""
    subject, start = SUBJECTS[name], time.perf_counter()
    unexpected, missed, unconfirmed = findings_of(name, subject), [], []
    shown = ", ".join(
        f"`{code}`" + " (error)" * (level == "error") for code, level, _ in unexpected
    )
    seconds = time.perf_counter() - start
    for expected in subject.expected:
        same = (f for f in unexpected if f[0] == expected.code and expected.answer in (None, f[2]))
        if finding := next(same, None):
            unexpected.remove(finding)
        else:
            missed.append(expected.code)
        unconfirmed += [] if is_confirmed(name, subject, expected) else [expected.code]
    problems = {"missed": missed, "unexpected": unexpected, "not confirmed": unconfirmed}
    verdict = "; ".join(f"{kind}: {codes}" for kind, codes in problems.items() if codes)
    return f"| {name} | {shown} | {verdict or 'yes'} | {seconds:.0f} |", not verdict


if __name__ == "__main__":
    print("| Grader | Findings | As expected, and confirmed | Seconds |\n" + "| --- " * 4 + "|")
    matches = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or SUBJECTS:
            line, is_as_expected = score(name)
            print(line, flush=True)
            matches.append(is_as_expected)
    sys.exit(not all(matches))
