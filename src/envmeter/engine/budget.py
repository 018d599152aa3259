"""Runs a study under its `--budget`, which means the same in every command."""

import math
from dataclasses import replace

from envmeter.engine import evidence, notices, registry
from envmeter.engine.context import Context
from envmeter.model import codes
from envmeter.model.clocks import Deadline
from envmeter.options import BaseOptions, PlayOptions
from envmeter.options.shared import AUTO
from envmeter.runner.calls import OutOfTime

GRACE_S = 10.0
"""No work begins after the budget is spent. Work that is under way gets this long to end."""


def run_within_budget(study: str, context: Context, options: BaseOptions) -> bool:
    """Run the study, and return False if it had to be stopped. Its finished trials are kept."""
    budget_s = options.budget if isinstance(options, PlayOptions) else math.inf
    context.host.stop_waiting_after(budget_s + GRACE_S)
    context = replace(context, deadline=Deadline(budget_s))
    try:
        if isinstance(options, PlayOptions) and options.policy == AUTO and not options.searches:
            from envmeter.engine.search import auto  # It loads NumPy, which few runs need here.

            options = auto.with_searched_policy(context, options)
        registry.run(study, context, options)
    except OutOfTime:
        can_resume = hasattr(options, "resume") and not evidence.has_shared_budget()
        resume = " --resume" if can_resume else ""
        message = (
            f"The {evidence.budget_in_words(budget_s)} ran out before the study was done. "
            f"Try {evidence.larger_budget(budget_s)}{resume}."
        )
        notices.add(context, evidence.no_pass(codes.OUT_OF_TIME, message))
        return False
    return True
