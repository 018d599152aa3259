"""Says whether an environment has a fault, without envmeter.

    VENV/bin/python field/plain_checks.py TARGET CODE [--arguments JSON]

It prints one line of evidence. The status is 0 if the fault is there, 1 if it is not, and 2 if
that cannot be told. With the code `all`, it prints a line for each fault that it finds, and lists
on standard error those that it cannot tell.
"""

import argparse
import json
import sys
import warnings
from contextlib import redirect_stdout

from plain import data_faults, learning_faults, replay_faults
from plain.play import CannotTell, Subject

PRESENT, ABSENT, UNKNOWN = 0, 1, 2
CHECKS = {
    check.__name__.replace("_", "-"): check
    for check in [
        data_faults.non_finite,
        data_faults.out_of_space,
        data_faults.bad_reward,
        data_faults.mutated_action,
        data_faults.aliased_observation,
        data_faults.bad_mask,
        data_faults.memory_leak,
        data_faults.gymnasium_checker,
        data_faults.single_instance,
        replay_faults.nondeterministic,
        replay_faults.seed_ignored,
        replay_faults.stale_reset,
        replay_faults.repeated_episode,
        replay_faults.global_seed,
        replay_faults.interference,
        learning_faults.lagging_observation,
        learning_faults.dead_action,
        learning_faults.frozen_observation,
        learning_faults.reward_scale,
        learning_faults.trivial_strategy,
        # These two come last, since either can crash a native simulator.
        replay_faults.lossy_copy,
        replay_faults.render_changes_play,
    ]
}


def judge(subject, code):
    """Return the status of one check, and its line of evidence."""
    try:
        with redirect_stdout(sys.stderr):
            evidence = CHECKS[code](subject)
    except CannotTell as reason:
        return UNKNOWN, f"{code}: cannot tell: {reason}"
    except Exception as error:
        return UNKNOWN, f"{code}: cannot tell: the play raised {error!r:.160}"
    if evidence is None:
        return ABSENT, f"{code}: not found"
    return PRESENT, f"{code}: {' '.join(evidence.split())}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target")
    parser.add_argument("code", choices=[*CHECKS, "all"])
    parser.add_argument("--arguments", type=json.loads, default={}, help="constructor keywords")
    parser.add_argument("--effort", type=float, help="scales each play: 4, or 1 with `all`")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    effort = options.effort or (1 if options.code == "all" else 4)
    subject = Subject(options.target, options.arguments, effort)
    if options.code != "all":
        status, line = judge(subject, options.code)
        print(line)
        return status
    statuses = set()
    for code in CHECKS:
        status, line = judge(subject, code)
        statuses.add(status)
        if status != ABSENT:
            print(line, file=sys.stdout if status == PRESENT else sys.stderr, flush=True)
    if PRESENT in statuses:
        return PRESENT
    return UNKNOWN if UNKNOWN in statuses else ABSENT


if __name__ == "__main__":
    sys.exit(main())
