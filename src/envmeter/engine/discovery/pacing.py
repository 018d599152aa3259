"""Detects an environment that keeps its own clock, and so runs faster after a pause."""

import math
import random
import time
from collections.abc import Callable

from envmeter.worker.step_loop import StepLoop

SHORTEST_PERIOD_S, LONGEST_PERIOD_S = 1e-4, 1.5
STRETCH_S = 0.02
TRIALS = 14
FASTER = 0.8


def keeps_own_clock(
    loop: StepLoop, call_s: float, sleep: Callable[[float], None] = time.sleep
) -> bool:
    """Return whether the calls after a pause are nearly always much quicker than those before it.

    One call shows a clock that only skips its wait, and a stretch of them one that catches up.
    Steps of uneven cost pass by chance at most once in a thousand times.
    """
    rng = random.Random(0)

    def seconds_of(calls: int) -> float:
        return loop.run(math.inf, most_calls=calls).seconds

    def holds_for(calls: int) -> bool:
        misses = 0
        for _ in range(TRIALS):
            # Make a random number of calls, so that no periodic cost lines up with the test.
            seconds_of(rng.randint(1, 3))
            sleep(steady_s := seconds_of(calls))
            misses += seconds_of(calls) > FASTER * steady_s
            if misses > 1:
                return False
        return True

    stretches = sorted({1, math.ceil(STRETCH_S / call_s)})
    return SHORTEST_PERIOD_S <= call_s < LONGEST_PERIOD_S and any(map(holds_for, stretches))
