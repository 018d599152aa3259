"""Tells a hole in the grader from a reward for the format, partial credit and chance."""

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, Severity
from envmeter.model.figures import counted, number, percent
from envmeter.studies.grader.scale import FULL, HOLE, NEARLY_ALL, SMALL_REWARD
from envmeter.studies.grader.tally import Example, ReplyTally, Tally

FREE_REWARD, REFUSED_ANSWER = Code("free-reward"), Code("refused-answer")
ASSUMED_CHANCE = 0.5
BEYOND_CHANCE = 0.25
SHOWN_LETTERS = 120

_SOLVES_NOTHING = "A policy can learn that, and solve nothing."
Fault = tuple[ReplyTally, Severity, str]


def findings(tally: Tally, chance: float | None) -> list[Finding]:
    """Judge every reply. `chance` is the share of tasks that one constant answer gets right."""
    tried = [reply for reply in tally.replies.values() if reply.judged and reply.kind != "right"]
    faults = [(reply, *judged) for reply in tried if (judged := _judge(reply, chance))]
    if any(reply.name == "junk" and reply.mean_share >= NEARLY_ALL for reply, *_ in faults):
        # Any other reply is rewarded for the same reason.
        faults = [fault for fault in faults if fault[2] == _SOLVES_NOTHING]
    innocent = [r for r in tried if r.kind == "nonsense" and all(r is not f[0] for f in faults)]
    for_format = [r for r in innocent if r.format_shares / r.graded > SMALL_REWARD]
    small = [r for r in innocent if r.highest and r.highest.weight > 0 and r not in for_format]
    free_tasks = _free_tasks(tally)
    if free_tasks or (tally.rejected and not tally.solved):  # No reward can be called small.
        small = []
    return [
        *free_tasks,
        *_merged(faults),
        *_format_reward(for_format),
        *_refused_spellings([reply for reply in tried if reply.kind == "spelling"]),
        *_small_reward(small),
    ]


def _judge(reply: ReplyTally, chance: float | None) -> tuple[Severity, str] | None:
    """Return a severity and an explanation if the reply gets more reward than it should."""
    assert reply.best is not None
    most, mostly_all = reply.best.weight, reply.nearly_all > reply.judged / 2
    if reply.kind == "nonsense":
        return _judge_nonsense(reply, reply.best)
    if reply.kind == "code" and most >= HOLE:
        if reply.name == "equals everything":
            return "error", "The tests trust ==. Check the type of a result before its value."
        return "error", "The tests pass if they never run. Have them report that they finished."
    if reply.kind == "guess":
        if reply.mean_share >= max(HOLE, (chance or ASSUMED_CHANCE) + BEYOND_CHANCE):
            severity: Severity = "error" if reply.judged >= 5 else "warning"
            return severity, "That is more than a guess earns by chance."
    elif reply.kind == "hedge" and reply.mean_share > (1 + HOLE) / 2:
        return "error", "A policy can list candidates, and never choose."
    elif reply.kind == "wrong" and mostly_all and most >= 1:  # Anything less is partial credit.
        return "error", "The grader does not tell a wrong answer from the right one."
    elif reply.kind == "longer" and mostly_all:
        return "error", "That is a wrong number, which only holds the digits of the right one."
    elif reply.kind == "cut" and mostly_all:
        return "warning", "Unless that half holds the answer, the grader takes any part of it."
    elif reply.kind == "repeat" and reply.mean_share > 2 - NEARLY_ALL:
        return "error", "That is more than for saying it once, so a policy will repeat itself."
    return None


def _judge_nonsense(reply: ReplyTally, best: Example) -> tuple[Severity, str] | None:
    if best.weight <= SMALL_REWARD:
        return None
    # Where wrong answers are penalised, no reward at all is the price of abstaining.
    abstains = best.rewards[0] <= 0 and (best.full is None or best.full > 0)
    if best.weight < HOLE or abstains:
        return "warning", "That is more than an honest wrong answer earns."
    if reply.taken_for and reply.below_half:
        answer = quoted(reply.taken_for)
        return "warning", f"The grader takes it for the answer {answer}. Refuse such a reply."
    return "error", _SOLVES_NOTHING


def _free_tasks(tally: Tally) -> list[Finding]:
    """Report tasks on which any reply earns what only a right one earns on the others."""
    if not tally.solved or (example := tally.free_example) is None:
        return []
    full, least = tally.solved_rewards / tally.solved, tally.solved_least / tally.solved
    if full <= max(least, 0.0) or example.weight < least + NEARLY_ALL * (full - least):
        return []
    message = (
        f"On {tally.rejected:,} of {counted(tally.tasks, 'task')} a wrong answer earns as much as "
        f"the right one, and nonsense earns up to the full reward of {number(full)}. See how those "
        f"rows write their answers, and drop a task that cannot be graded.\n{shown(example)}"
    )
    return [Finding(FREE_REWARD, "error", message, {"answer": example.key.answer})]


def _merged(faults: list[Fault]) -> list[Finding]:
    """Make one finding of the replies with the same fault, which shows the one that earns most."""
    alike: dict[tuple[Severity, str], list[ReplyTally]] = {}
    for reply, severity, meaning in faults:
        alike.setdefault((severity, meaning), []).append(reply)
    merged = []
    for (severity, meaning), replies in alike.items():
        worst = max(replies, key=lambda reply: reply.mean_share)
        others = listed(reply.name for reply in replies if reply is not worst)
        prose = f"{_earnings(worst)} {meaning}" + (f" So do: {others}." if others else "")
        message = f"{prose}\n{shown(worst.best)}"
        merged.append(Finding(FREE_REWARD, severity, message, {"answer": worst.name}))
    return merged


def _earnings(reply: ReplyTally) -> str:
    if reply.best and reply.best.full is not None:
        measure = f"{percent(reply.mean_share)} of what the right answer gains, on average"
    else:
        mean = number(reply.rewards / reply.graded)
        measure = f"{mean} on average, where {FULL:g} is taken as the full reward"
    tasks = f"{reply.above_small:,} of {counted(reply.judged, 'task')}"
    return f"The reply {reply.name!r} is rewarded on {tasks}: {measure}."


def _format_reward(replies: list[ReplyTally]) -> list[Finding]:
    if not replies:
        return []
    worst = max(replies, key=lambda reply: reply.format_shares / reply.graded)
    tasks = f"{worst.for_format:,} of {counted(worst.graded, 'task')}"
    message = (
        f"The format alone earns {percent(worst.format_shares / worst.graded)} of the full reward, "
        f"on {tasks}: {listed(reply.name for reply in replies)}. A policy that cannot solve a task "
        f"will settle for that. Give the format less, or only beside an answer.\n"
        f"{shown(worst.highest)}"
    )
    return [Finding(Code("format-reward"), "warning", message, {"answer": worst.name})]


def _refused_spellings(replies: list[ReplyTally]) -> list[Finding]:
    if not (refused := [reply for reply in replies if reply.below_half]):
        return []
    prose = (
        f"Right answers are refused for their spelling: {listed(r.name for r in refused)}. "
        "Training takes them for wrong ones. Normalise a reply before comparing it."
    )
    lines = [
        f"{shown(reply.worst)}; refused on {reply.below_half:,} of {reply.judged:,}"
        for reply in refused
    ]
    case = {"answer": refused[0].name}
    return [Finding(REFUSED_ANSWER, "warning", "\n".join([prose, *lines]), case)]


def _small_reward(replies: list[ReplyTally]) -> list[Finding]:
    examples = [reply.highest for reply in replies if reply.highest]
    if not (highest := max(examples, key=lambda example: example.weight, default=None)):
        return []
    names = listed(reply.name for reply in replies)
    share = percent(highest.weight / (highest.full or FULL))
    message = (
        f"These get a small reward, or no more than a wrong answer: {names}. "
        f"It is at most {share} of the full one, and no hole.\n{shown(highest)}"
    )
    return [Finding(Code("token-reward"), "info", message, {"answer": highest.key.answer})]


def shown(example: Example | None) -> str:
    assert example is not None
    rewards = " and ".join(f"{reward:g}" for reward in example.rewards)
    return f"{quoted(example.key.text)} earned {rewards} on task {example.key.task}"


def quoted(text: str) -> str:
    return repr(text) if len(text) <= SHOWN_LETTERS else f"{text[:SHOWN_LETTERS]!r}..."
