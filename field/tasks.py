"""Small datasets, in the layout that each library's graders expect."""

import json

SUMS = [
    (f"What is {a} + {b}?", str(a + b))
    for a, b in ((17, 25), (310, 48), (905, 377), (64, 9), (222, 431), (58, 139))
]
CAPITALS = [
    (f"What is the capital of {country}?", city)
    for country, city in {
        "Peru": "Lima",
        "Kenya": "Nairobi",
        "Norway": "Oslo",
        "Canada": "Ottawa",
        "Vietnam": "Hanoi",
        "Ghana": "Accra",
    }.items()
]
FUNCTIONS = [("half", "x // 2", 3), ("negated", "-x", -6), ("cube", "x ** 3", 216)]
"""Each with its body, and its result for 6."""


def _for_trainers(tasks, column, truth=lambda answer: answer):
    return [
        {"prompt": [{"role": "user", "content": prompt}], column: {"ground_truth": truth(answer)}}
        for prompt, answer in tasks
    ]


def _livecodebench(name, body, result):
    test = {"input": "6", "output": str(result), "testtype": "functional"}
    return {
        "prompt": [{"role": "user", "content": f"Write a Python function `{name}(x)`."}],
        "reward_spec": {"ground_truth": json.dumps([test | {"metadata": {"func_name": name}}])},
        "solution": f"def {name}(x):\n    return {body}",
    }


def _humaneval(name, body, result):
    return {
        "prompt": f'def {name}(x):\n    """Return {body}."""\n',
        "canonical_solution": f"    return {body}\n",
        "test": f"def check(candidate):\n    assert candidate(6) == {result}\n",
        "entry_point": name,
    }


DATASETS = {
    "verl sums": _for_trainers(SUMS, "reward_model"),
    "verl capitals": _for_trainers(CAPITALS, "reward_model", lambda city: {"target": [city]}),
    "trl sums": [
        {"prompt": [{"role": "user", "content": prompt}], "solution": answer}
        for prompt, answer in SUMS
    ],
    "skyrl sums": _for_trainers(SUMS, "reward_spec"),
    "skyrl programs": [_livecodebench(*function) for function in FUNCTIONS],
    "inspect sums": [{"input": prompt, "target": answer} for prompt, answer in SUMS],
    "inspect programs": [_humaneval(*function) for function in FUNCTIONS],
}
