"""The public functions: one for each command, with the same name and options."""

from envmeter.api.perform import Interrupted
from envmeter.api.records import report
from envmeter.api.speed import compare, throughput

__all__ = ["Interrupted", "compare", "report", "throughput"]
