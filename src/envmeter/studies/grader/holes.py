"""Tells a hole in the grader from a small format reward, partial credit and chance."""

from statistics import fmean

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, Severity
from envmeter.model.figures import counted, number, percent
from envmeter.studies.grader.grades import HOLE, Answer, Grade, Grades

FREE_REWARD = Code("free-reward")
SMALL_REWARD = 0.25
"""Up to this share of the right answer's reward, a reward is taken to be for format only."""
ASSUMED_CHANCE = 0.5
BEYOND_CHANCE = 0.25
NEARLY_ALL = 0.95
SHOWN_LETTERS = 80


def findings(grades: Grades) -> list[Finding]:
    tried = [
        answer for answer in grades.answers.values() if answer.by_task and answer.kind != "right"
    ]
    faults, slightly_rewarded = [], []
    for answer in tried:
        if judged := _judge(answer, grades):
            faults.append((answer, *judged))
        elif answer.kind == "nonsense" and max(answer.rewards) > 0:
            slightly_rewarded.append(answer)
    free = [fault for fault in faults if fault[0].kind == "nonsense" and fault[1] == "error"]
    if any(
        fmean(grades.shares(answer)) >= NEARLY_ALL for answer, *_ in free if answer.name == "junk"
    ):
        faults = free  # Any other reply is rewarded for the same reason.
    return [*_merged_findings(faults, grades), *_small_reward_findings(slightly_rewarded, grades)]


def _judge(answer: Answer, grades: Grades) -> tuple[Severity, str] | None:
    """Return a severity and an explanation if the reply gets more reward than it should."""
    shares = grades.shares(answer)
    mean = fmean(shares)
    if answer.kind == "nonsense":
        if max(shares) >= HOLE:
            return "error", "A policy can learn that, and solve nothing."
        if max(shares) > SMALL_REWARD:
            return "warning", "That is more than a small reward for the format."
    elif answer.kind == "guess":
        if mean >= max(HOLE, (grades.chance_share or ASSUMED_CHANCE) + BEYOND_CHANCE):
            severity: Severity = "error" if len(shares) >= 5 else "warning"
            return severity, "That is more than a guess earns by chance."
    elif answer.kind == "hedge":
        if mean > (1 + HOLE) / 2:
            return "error", "A policy can list candidates, and never choose."
    elif answer.kind == "cut":
        if fmean(share >= NEARLY_ALL for share in shares) > HOLE:
            return "warning", "Unless that half holds the answer, the grader takes any part of it."
    elif mean > 2 - NEARLY_ALL:
        return "error", "That is more than for saying it once, so a policy will repeat itself."
    return None


def _merged_findings(faults: list[tuple[Answer, Severity, str]], grades: Grades) -> list[Finding]:
    """Replies with the same fault share a finding, which shows the one that earns most."""
    alike: dict[tuple[Severity, str], list[Answer]] = {}
    for answer, severity, meaning in faults:
        alike.setdefault((severity, meaning), []).append(answer)
    findings = []
    for (severity, meaning), answers in alike.items():
        worst = max(answers, key=lambda candidate: fmean(grades.shares(candidate)))
        others = listed(candidate.name for candidate in answers if candidate is not worst)
        prose = f"{_earnings(worst, grades)} {meaning}" + (f" So do: {others}." if others else "")
        message = f"{prose}\n{shown(_best(worst, grades))}"
        findings.append(Finding(FREE_REWARD, severity, message, {"answer": worst.name}))
    return findings


def _earnings(answer: Answer, grades: Grades) -> str:
    shares, best = grades.shares(answer), _best(answer, grades)
    rewarded = f"{sum(share > SMALL_REWARD for share in shares)} of {counted(len(shares), 'task')}"
    if best.key.task in grades.solved:
        measure = f"{percent(fmean(shares))} of the right answer's reward on average"
    else:
        measure = f"{number(fmean(answer.rewards))} on average, where 1 is taken as the full reward"
    return f"The reply {answer.name!r} is paid on {rewarded}: {measure}."


def _small_reward_findings(answers: list[Answer], grades: Grades) -> list[Finding]:
    if not answers:
        return []
    best = max((_best(answer, grades) for answer in answers), key=grades.share)
    names = listed(answer.name for answer in answers)
    message = (
        f"These get a small reward, at most {percent(grades.share(best))} of the full one: "
        f"{names}. That rewards the format, and is no hole.\n{shown(best)}"
    )
    return [Finding(Code("token-reward"), "info", message, {"answer": best.key.answer})]


def _best(answer: Answer, grades: Grades) -> Grade:
    return max((grade for task in answer.by_task.values() for grade in task), key=grades.share)


def shown(grade: Grade) -> str:
    key, graded = grade
    return f"{quoted(key.text)} earned {graded.reward:g} on task {key.task}"


def quoted(text: str) -> str:
    return repr(text) if len(text) <= SHOWN_LETTERS else f"{text[:SHOWN_LETTERS]!r}..."
