"""The least evidence for each verdict. docs/method.md has the same figures in one table.

No clock lowers them: a study that runs out of its budget first gives no pass.
"""

IDENTICAL_EPISODES = 60
"""They show a change in 1 episode of 20, 95 times in 100."""
EQUIVALENT_EPISODES = 1000
"""Intervals that fit the margin sooner are not believed, since a rare event may differ."""
CHECKED_EPISODES, CHECKED_STEPS, FEWEST_CHECKED_EPISODES = 20, 2000, 2
"""`check` needs either of the first two, and always the third."""
GATE_THRESHOLDS = 3
"""A gate passes once a slowdown of so many times its threshold is ruled out."""
ENDLESS_STEPS = 10_000
"""No episode is given up before so many steps."""
