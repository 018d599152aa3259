"""The public functions: one for each command, with the same name and options."""

from envmeter.api.data import check, sensitivity
from envmeter.api.perform import Interrupted
from envmeter.api.records import report
from envmeter.api.several import audit, run
from envmeter.api.speed import compare, throughput
from envmeter.api.time import profile, startup
from envmeter.api.training import boost

__all__ = [
    "Interrupted",
    "audit",
    "boost",
    "check",
    "compare",
    "profile",
    "report",
    "run",
    "sensitivity",
    "startup",
    "throughput",
]
