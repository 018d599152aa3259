"""Says what the hook could not see, and why it may have seen no environment at all."""

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, codes
from envmeter.model.figures import counted
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import Run

UNSEEN, LEARNER_BOUND = Code("unseen"), Code("learner-bound")
_JITTED = ("gymnax", "brax", "jumanji", "pgx", "craftax", "mujoco_playground", "jax")
LEAST_CALLS = 10
"""With JAX, fewer steps than this are not training: a jitted loop calls `step` only to trace it."""


def saw_training(run: Run) -> bool:
    calls = run.timeline[-1].calls if run.timeline else 0
    return calls >= (LEAST_CALLS if "jax" in run.libraries else 1)


def no_environment(run: Run, target: str | None) -> Finding:
    """Report that no environment was seen to step, with the likeliest reason."""
    if not run.hook_loaded:
        why = (
            "No Python process loaded the hook. It needs Python 3.10 or later on this machine, "
            "without -I, -E or -S, and a command that adds to PYTHONPATH and does not replace it."
        )
    elif run.ending != "exited":
        why = "It may still have been starting: give it longer."
    elif run.status:
        why = "The command failed before its first step."
    elif target:
        why = f"No class named {target.rpartition(':')[2]} had its step called. Check --target."
    elif any(name in run.libraries for name in _JITTED):
        why = (
            "JAX was loaded, and no hook can see into a jitted loop. `envmeter throughput` times "
            "such an environment by itself."
        )
    elif run.candidates:
        why = f"If its class has an API of its own, name it: --target {run.candidates[0]}."
    elif "ray" in run.libraries:
        why = "Ray was loaded, and its workers may be outside this command, or on other machines."
    else:
        why = (
            "It may have an API of its own (name its class with --target), or run in a jitted "
            "loop, under torch.compile or on another machine."
        )
    message = f"No environment was seen to step. {why}"
    return Finding(Code("no-environment"), "warning", message, headline=True)


def not_one_loop(run: Run) -> list[Finding]:
    """Warn if acting and learning, or several actors, run concurrently.

    The shares of time show the bottleneck only if one thread waits for each phase in turn.
    """
    if run.learns_elsewhere:
        what = "The optimiser runs in another thread or process than the environments."
    elif run.other_steppers and not run.timeline[-1].updates:
        what = f"{counted(run.other_steppers + 1, 'thread')} step environments side by side."
    else:
        return []
    message = (
        f"Partial: {what} The table is that of one actor, whose waits for the others count as "
        "acting or other. It cannot say which side is the limit."
    )
    return [Finding(codes.PARTIAL, "warning", message, headline=True)]


def caveats(run: Run, split: Split) -> list[Finding]:
    last, notes = run.timeline[-1], []
    if split.splitter.infers_learning:
        why = "No PyTorch optimiser ran"
        if last.updates:
            why = "The optimiser was called only at first, as when a CUDA graph replays the update"
        notes.append(f"{why}, so learning is the long gaps that recur between steps.")
    if run.other_steppers and last.updates:
        others = counted(run.other_steppers, "other thread")
        notes.append(
            f"Environments were also stepped by {others}. The table is the trainer's alone."
        )
    if last.uses_gpu or "jax" in last.libraries:
        notes.append(
            "Work that is queued on a GPU, or by JAX, counts towards the phase that next waits for "
            "it. The hook adds no waits, since those would slow the run."
        )
    findings = [Finding(UNSEEN, "info", note) for note in notes]
    if run.other_runs:
        message = f"The command trained {run.other_runs + 1} times in turn. This is one of them."
        findings.append(Finding(UNSEEN, "info", message, headline=True))
    return findings


def faults(run: Run) -> list[Finding]:
    message = f"The hook failed, and the command went on without it: {listed(run.faults)}."
    return [Finding(Code("hook-failed"), "warning", message)] if run.faults else []
