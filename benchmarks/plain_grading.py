"""Scores one kind of reply with reasoning-gym alone: `python plain_grading.py DATASET REPLY`.

envmeter only supplies the reply's text.
"""

import sys
from collections import Counter

import reasoning_gym

from envmeter.studies.grader import replies
from envmeter.studies.grader.results import Task

dataset, outcomes = reasoning_gym.create_dataset(sys.argv[1], seed=0), Counter()
entries = [dataset[index] for index in range(10)]
answers = [each["answer"] for each in entries if each["answer"]]
for entry in entries:
    made = replies.for_task(Task(entry["question"], None, entry["answer"]), answers, [])
    texts = {"right": entry["answer"], **{each.name: each.text for each in made}}
    try:
        if sys.argv[2] in texts:
            outcomes[f"{dataset.score_answer(texts[sys.argv[2]], entry):.2g}"] += 1
    except Exception as error:
        outcomes[type(error).__name__] += 1
print(", ".join(f"{outcome} on {count}" for outcome, count in outcomes.most_common()))
