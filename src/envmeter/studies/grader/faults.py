"""Reports a grader that crashes, is slow, varies, or rejects the right answer."""

from collections import defaultdict
from collections.abc import Iterator

from envmeter.engine.analysis import listed
from envmeter.model import Code, Failure, Finding, Severity, codes
from envmeter.model.figures import counted, duration
from envmeter.studies.grader.holes import quoted, shown
from envmeter.studies.grader.options import Options
from envmeter.studies.grader.replies import ENDLESS
from envmeter.studies.grader.results import IN_THREAD, Hazards, Key, is_slow
from envmeter.studies.grader.tally import Tally

FLAKY, SLOW = Code("flaky-reward"), Code("slow-grader")
Failed = tuple[Key, Failure]


def failures_of(tally: Tally, hazards: Hazards) -> Iterator[Failed]:
    """Yield a reply for each way in which each kind of reply failed."""
    for reply in tally.replies.values():
        yield from ((seen.key, seen.failure) for seen in reply.failures.values() if seen.failure)
    yield from ((sent.key, sent.failure) for sent in hazards.costly if sent.failure)


def is_graders_fault(failure: Failure, tally: Tally) -> bool:
    """Return whether the grader failed. If it graded no reply at all, our call may be at fault."""
    has_graded = any(reply.graded for reply in tally.replies.values())
    return has_graded and failure.phase == "step" and failure.status != "unsupported"


def crashes(failed: list[Failed]) -> list[Finding]:
    by_kind: dict[str, list[Failed]] = defaultdict(list)
    for key, failure in failed:
        if failure.cause != "timeout":
            by_kind[failure.message.partition(":")[0]].append((key, failure))
    findings = []
    for alike in by_kind.values():
        key, failure = min(alike, key=lambda pair: (pair[0].answer != "junk", len(pair[0].text)))
        message = (
            f"The grader fails on {listed(crashed.answer for crashed, _ in alike)}. In training, "
            f"such a reply loses its episode or ends the run.\n{quoted(key.text)} on task "
            f"{key.task}: {failure.text()}"
        )
        findings.append(Finding(Code("grader-crash"), "error", message, {"answer": key.answer}))
    return findings


def slowness(tally: Tally, hazards: Hazards, failed: list[Failed]) -> list[Finding]:
    """Report the replies that were still being graded when they were stopped, and the slowest."""
    usual_s, findings = tally.right.mean_seconds, []
    for key, failure in [pair for pair in failed if pair[1].cause == "timeout"][:1]:
        limit = failure.message.rpartition(" for ")[2]
        prose = f"The reply {key.answer!r} was still being graded after {limit}."
        is_certain = key.answer != ENDLESS and not key.answer.endswith(IN_THREAD)
        if key.answer.endswith(IN_THREAD):
            remedy = (
                "Limits that use signals are off in a thread: grade in a process that is killed."
            )
        else:
            remedy = "One such reply stalls its batch. Grade in a process, with a time limit."
        message = f"{prose} {remedy}\n{quoted(key.text)} on task {key.task}"
        findings.append(Finding(SLOW, "error" if is_certain else "warning", message, _case(key)))
    slowest = (reply.slowest for reply in tally.replies.values())
    times = [(example.weight, example.key) for example in slowest if example and usual_s]
    times += [
        (sent.graded.seconds or 0.0, sent.key)
        for sent in hazards.costly
        if sent.graded and sent.key.answer != ENDLESS  # That takes as long as the grader allows.
    ]
    base_s = usual_s or _quickest_s(tally)
    slow = [pair for pair in times if pair[1].kind != "right" and is_slow(pair[0], base_s)]
    on_main = [pair for pair in slow if not pair[1].answer.endswith(IN_THREAD)]
    for seconds, key in sorted(on_main or slow, key=lambda pair: -pair[0])[:1]:
        usual = f", and the right answer {duration(usual_s)}" if usual_s else ""
        message = (
            f"The reply {key.answer!r} takes {duration(seconds)} to grade{usual}. Its whole batch "
            f"waits for it. Lower the time limit.\n{quoted(key.text)} on task {key.task}"
        )
        findings.append(Finding(SLOW, "warning", message, _case(key)))
    return findings


def thread_safety(hazards: Hazards) -> list[Finding]:
    if not (sent := hazards.in_thread) or not sent.failure:
        return []
    message = (
        "The grader works only on the main thread, and trainers often call it from another.\n"
        f"{quoted(sent.key.text)} on task {sent.key.task}: {sent.failure.text()}"
    )
    return [Finding(Code("main-thread-only"), "warning", message, _case(sent.key))]


def variation(tally: Tally, hazards: Hazards) -> list[Finding]:
    """Report a reward that changes between calls, or with a reply's place in its batch."""
    if example := tally.flaky_example:
        message = (
            f"The same reply to the same task gets different rewards, on {tally.flaky:,} of "
            f"{counted(tally.tasks, 'task')}. Training takes that noise for a difference between "
            f"rollouts. Seed the judge, or cache its verdicts.\n{shown(example)}"
        )
        return [Finding(FLAKY, "error", message, _case(example.key))]
    message = (
        "A reply's reward depends on its place in the batch, so rollouts may get each other's. See "
        f"that the results keep the order of the replies.\n{hazards.order}"
    )
    return [Finding(FLAKY, "error", message)] if hazards.order else []


def rejection(tally: Tally, options: Options) -> list[Finding]:
    """Report right answers that earn too little. A model's answer need not be right."""
    if (example := tally.rejected_example) is None or options.model:
        return []
    where = f"on {tally.rejected:,} of {counted(tally.right.graded, 'task')}"
    severity: Severity = "error"
    if options.trajectories:
        prose = (
            f"An episode that was rewarded in the log earns less than half as much now, {where}."
        )
    elif options.dataset and not options.play.is_given:
        prose = f"The dataset's own answer earns no more than a wrong one, {where}. Those tasks "
        prose += "teach nothing: see how their rows write the answer."
        severity = "warning"
    elif not options.play.is_given:
        prose = f"The library's own answer earns no more than junk, {where}."
    else:
        name = options.play.player_name
        prose = f"The answer of {name} earns no more than junk, {where}. Either the grader or "
        prose += f"{name} is wrong there, or state outlives a reset, which `envmeter check` finds."
        severity = "warning" if tally.solved else "error"
    message = f"{prose}\n{shown(example)}"
    return [Finding(Code("oracle-rejected"), severity, message, _case(example.key))]


def error_replies(tally: Tally) -> list[Finding]:
    """Report the replies that carried an error, as when a tool raises."""
    examples = [reply.error for reply in tally.replies.values() if reply.error]
    if not examples:
        return []
    key, error = examples[0].key, examples[0].error
    message = (
        f"The reply to these carried an error: {listed(seen.key.answer for seen in examples)}. "
        f"See that it is meant, and no crash.\n{quoted(key.text)} on task {key.task}: {error}"
    )
    return [Finding(codes.ERROR_REPLIES, "warning" if tally.right.error else "info", message)]


def _quickest_s(tally: Tally) -> float:
    return min((reply.mean_seconds for reply in tally.replies.values() if reply.graded), default=0)


def _case(key: Key) -> dict[str, str]:
    return {"answer": key.answer}
