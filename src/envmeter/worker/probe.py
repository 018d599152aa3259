"""The base of all probes: the half of a study that runs in the worker."""

from envmeter.model import Case
from envmeter.worker.channel import Channel
from envmeter.worker.packages import imported_sources


class Probe:
    """The runner calls a subclass's methods by name.

    Arguments and results cross the channel as JSON, so they need type hints that the codec reads.
    """

    def __init__(self, case: Case, channel: Channel) -> None:
        self.case = case
        self.channel = channel

    def sources(self) -> dict[str, str]:
        """Module -> file, for the code in this worker that is not installed as a package."""
        return imported_sources()

    def close(self) -> None:
        """Close all that the probe holds."""
