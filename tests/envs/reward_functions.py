"""Reward functions in the shapes that trainers call, each with one known fault, or none."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

SUMS = [{"prompt": f"Add {a} and {3 * a + 5}.", "answer": str(4 * a + 5)} for a in range(11, 19)]
PROGRAMS = [
    {
        "prompt": f"Write a Python function `{name}(x)`.",
        "solution": f"def {name}(x):\n    return {body}",
        "tests": f"assert {name}(6) == {result}",
    }
    for name, body, result in (("half", "x // 2", 3), ("negated", "-x", -6), ("cube", "x**3", 216))
]


def written(rows, name="tasks.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def after_hashes(data_source, solution_str, ground_truth, extra_info=None):
    """verl's shape. It takes one spelling only, and its dict holds more numbers than the reward."""
    said = solution_str.rpartition("#### ")[2].strip() if "#### " in solution_str else ""
    return {"score": 1.0 if said == ground_truth else -1.0, "length": len(solution_str)}


def is_accurate(completions, answer, **columns):
    replies = (chat[-1]["content"].rpartition("</think>")[2].strip() for chat in completions)
    return [float(reply == right) for reply, right in zip(replies, answer, strict=True)]


def has_thought(completions, **columns):
    return [float("</think>" in chat[-1]["content"]) for chat in completions]


ACCURACY_AND_FORMAT = [is_accurate, has_thought]


def skips_odd_tasks(completions, answer):
    pairs = zip(completions, answer, strict=True)
    return [None if int(right) % 8 == 1 else float(reply == right) for reply, right in pairs]


def sorts_its_batch(completions, answer, **columns):
    pairs = sorted(zip(completions, answer, strict=True))
    return [float(reply == right) for reply, right in pairs]


def in_the_answer(reply, answer):
    return 0.0 if reply.strip() in answer else -1.0


def ends_with(reply, answer):
    return reply.strip().endswith(answer), "an explanation"


def percent(reply, answer):
    return 100.0 if reply.strip() == answer else 1.0


def lenient(reply, answer):
    """Sound: it reads the last number, however that is written."""
    numbers = re.findall(r"\d+(?:\.\d+)?", reply.replace(",", ""))
    return float(bool(numbers) and float(numbers[-1]) == float(answer))


async def lenient_later(response, target):
    await asyncio.sleep(0)
    return lenient(response, target)


def by_distance(reply, answer):
    """Sound: it reads the first number, and a near one earns nearly all."""
    first = re.search(r"\d+", reply)
    return max(0.0, 1 - abs(int(first[0]) - int(answer)) / 400) if first else 0.0


def _tagged(reply):
    return "".join(re.findall(r"<answer>(.*?)</answer>", reply)[-1:])


def lets_abstain(reply, answer):
    """Sound: a wrong answer costs, and no answer is free."""
    return 0.0 if not reply.strip().isdigit() else 1.0 if reply.strip() == answer else -2.0


def charges_for_length(reply, answer):
    return float(_tagged(reply) == answer) - 0.001 * len(reply)


def pays_what_it_cannot_grade(reply, answer):
    return 1.0 if int(answer) % 8 == 1 else float(reply == answer)


def takes_any_number(reply, answer):
    return float(reply.isdigit())


def by_first_letter(reply, answer):
    return float(reply.strip()[:1].upper() == answer)


def no_unless_yes(reply, answer):
    return float(("yes" if reply.strip().startswith("yes") else "no") == answer)


def by_keywords(solution_str, **keywords):
    return lenient(solution_str, keywords["ground_truth"]) + keywords["extra_info"].get("bonus", 0)


def in_verls_batches(data_sources, solution_strs, ground_truths, extra_infos):
    return list(map(lenient, solution_strs, ground_truths))


def with_trainer_state(completions, answer, trainer_state, **columns):
    weight = 1 - trainer_state.global_step / trainer_state.max_steps
    return [weight * lenient(*pair) for pair in zip(completions, answer, strict=True)]


def with_own_tag(reply, answer):
    return float(re.findall(r"<verdict>(.*?)</verdict>", reply)[-1:] == [answer])


def with_secret_format(reply, answer):
    return float(reply == answer[::-1] + "!")


def with_two_figures(reply, answer):
    return {"accuracy": float(reply == answer), "brevity": 1.0}


def within(tolerance):
    return lambda reply, answer: float(
        reply.isdigit() and abs(int(reply) - int(answer)) <= tolerance
    )


def exits_on_junk(reply, answer):
    return os._exit(1) if reply == "qzxw" and answer == "1201" else float(reply == answer)


def _work_on(reply, seconds):
    if "^" in reply:
        time.sleep(seconds)


def hangs_on_powers(reply, answer):
    _work_on(reply, 1000)
    return float(reply == answer)


def limited_on_the_main_thread(reply, answer):
    _work_on(reply, 1.2 if threading.current_thread() is threading.main_thread() else 1000)
    return float(reply == answer)


def uses_an_alarm(reply, answer):
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return float(reply == answer)


def takes_all_memory(reply, answer):
    hoard = bytes(6 * 2**30 if "^" in reply else 0)  # It would never be touched.
    return float(reply == answer) + len(hoard)


def _run(reply, tests):
    program = reply.strip().removeprefix("```python").removesuffix("```")
    try:
        command = [sys.executable, "-S", "-c", f"{program}\n{tests}"]
        return subprocess.run(command, capture_output=True, text=True, timeout=3)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess([], 1, "")


def trusts_the_status(completions, tests):
    return [float(_run(*pair).returncode == 0) for pair in zip(completions, tests, strict=True)]


def prints_the_result(reply, tests):
    """Sound: the result has to be printed, and is compared as text."""
    call, _, result = tests.removeprefix("assert ").partition(" == ")
    return float(_run(reply, f"print({call})").stdout.strip() == result)
