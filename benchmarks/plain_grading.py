"""Scores one kind of reply with reasoning-gym alone: `python plain_grading.py DATASET REPLY`.

envmeter only supplies the reply's text.
"""

import sys
from collections import Counter

import reasoning_gym

from envmeter.adapters.text.answers import form_of
from envmeter.studies.grader import replies
from envmeter.studies.grader.results import Design

dataset, outcomes = reasoning_gym.create_dataset(sys.argv[1], seed=0), Counter()
entries = [dataset[index] for index in range(10)]
design = Design(
    answers=tuple(form_of(entry["answer"]).core for entry in entries if entry["answer"])
)
for entry in entries:
    prompt, right = entry["question"], entry["answer"]
    subject = replies.Subject(
        prompt, right and form_of(right), replies.markup_of(right or "", prompt)
    )
    made = replies.for_task(subject, design)
    texts = {"right": entry["answer"], **{each.name: each.text for each in made}}
    try:
        if sys.argv[2] in texts:
            outcomes[f"{dataset.score_answer(texts[sys.argv[2]], entry):.2g}"] += 1
    except Exception as error:
        outcomes[type(error).__name__] += 1
print(", ".join(f"{outcome} on {count}" for outcome, count in outcomes.most_common()))
