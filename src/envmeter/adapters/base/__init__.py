"""What every adapter is built from: the protocol, random actions, and helpers for wrappers."""

from envmeter.adapters.base.actions import Chooser, Sampler, presampled, stream
from envmeter.adapters.base.protocol import NO_TASK, Adapter, Counts, Outcome, Task
