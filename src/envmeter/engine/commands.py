"""The commands and their summaries. It imports nothing, so that `--help` need not wait."""

QUESTIONS = {
    "Where do I start?": {
        "audit": "Is it sound, does it learn, how fast is it, and what to fix first?",
    },
    "How fast is it, and where does the time go?": {
        "throughput": "How fast is it, and on which backend?",
        "watch": "In a real training run, is the environment the limit?",
        "profile": "Where does a step's time go?",
        "startup": "Where does the time before the first step go?",
    },
    "Did a change slow it, or alter it?": {
        "compare": "Is NEW really faster than BASE, and is that fair?",
        "diff": "Is NEW still the same environment as BASE?",
        "bisect": "Which commit changed it?",
    },
    "Are its data and its reward sound?": {
        "check": "Is the data right: seeds, isolation, leaks?",
        "reward": "What would an agent learn from this reward?",
        "sensitivity": "Which actions and which tasks move the reward?",
        "grader": "Can the reward be had without solving the task?",
    },
    "How far does it scale?": {
        "load": "How many sessions can a server carry, and at what latency?",
        "boost": "What do more rollout actors buy, and at what price?",
    },
    "How do I run many, and see them again?": {
        "run": "Run a suite of targets and studies, with budgets.",
        "report": "Show saved runs again.",
    },
}
"""Each command's summary, under the question that it answers, in the order of `--help`."""
SUMMARIES = {name: summary for group in QUESTIONS.values() for name, summary in group.items()}
