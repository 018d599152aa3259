"""The main search of an audit, which the checks run, and `reward` then need not repeat."""

from dataclasses import dataclass
from typing import NamedTuple

from envmeter.engine.search.results import Search
from envmeter.engine.search.workers import Successes
from envmeter.play.search.policy import Layout


class Finished(NamedTuple):
    layout: Layout
    search: Search
    successes: Successes


@dataclass
class SharedSearch:
    steps: int
    finished: Finished | None = None
