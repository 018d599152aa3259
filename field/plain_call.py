"""Grades one reply as the grader's own library would, without envmeter.

It reads a request from standard input, and prints the reward with its seconds.
"""

import asyncio
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import real_graders


def verl(grader, row, reply, arguments):
    result = grader(reply, row["reward_model"]["ground_truth"], **arguments)
    return result["score"] if isinstance(result, dict) else result


def trl(grader, row, reply, arguments):
    functions = grader if isinstance(grader, list) else [grader]
    completions = [[{"role": "assistant", "content": reply}]]
    return sum(f(completions=completions, solution=[row["solution"]])[0] or 0 for f in functions)


def skyrl(grader, row, reply, arguments):
    return grader(None, row | {"reward_model": row["reward_spec"]}).step(reply)["reward"]


def inspect(grader, row, reply, arguments):
    """Run a whole evaluation, with a solver that gives the reply in place of a model."""
    from inspect_ai import Task, eval_async
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.solver import solver

    @solver
    def replying():
        async def solve(state, generate):
            state.output = ModelOutput.from_content("none", reply)
            return state

        return solve

    target = row.get("target") or row["canonical_solution"]
    sample = Sample(row.get("input") or row["prompt"], target=target, metadata=row)
    task = Task([sample], solver=replying(), scorer=grader(**arguments), sandbox="local")
    (log,) = asyncio.run(eval_async(task, model="none/none", log_dir="logs"))
    (score,) = log.samples[0].scores.values()
    return float(score.value == "C")


def main():
    request = json.load(sys.stdin)
    name, row, arguments = request["grader"], request["row"], request["arguments"]
    call, grader = globals()[name.partition("_")[0]], getattr(real_graders, name)
    for reply in request["replies"]:
        start = time.perf_counter()
        if request["in_thread"]:
            reward = ThreadPoolExecutor(1).submit(call, grader, row, reply, arguments).result()
        else:
            reward = call(grader, row, reply, arguments)
        print("\nRESULT", json.dumps([float(reward), time.perf_counter() - start]), flush=True)


if __name__ == "__main__":
    main()
