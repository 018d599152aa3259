"""A few numbers in shared memory, which the trainer and its workers read without a message."""

from enum import IntEnum

from envmeter.vector.memory import SharedFile


class Stage(IntEnum):
    """The stage of a worker's shutdown."""

    WORKING = 0
    CLOSING = 1
    EXITING = 2


INTERRUPT_AFTER_S = 2.0
"""Once a worker is told to end, a call that is still running is interrupted after this long."""
LIMITS_S = {Stage.WORKING: INTERRUPT_AFTER_S + 1, Stage.CLOSING: 60.0, Stage.EXITING: 10.0}
"""How long each stage may take after the worker is told to end, before it is killed."""


class Status:
    def __init__(self, file: SharedFile, workers: int) -> None:
        numbers = file.view(8 * (1 + 2 * workers)).cast("q")
        self.stop = numbers[:1]
        """The trainer sets it to 1 when the workers are to end."""
        self.stages = numbers[1 : 1 + workers]
        self.cpus = numbers[1 + workers :]
        """The core that each worker last ran on, plus 1."""
