"""Assigns the sampler's samples to phases, and finds the hottest lines of the user's code."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envmeter.model import Code, Finding, Metric, Row
from envmeter.model.figures import percent
from envmeter.studies.watch.hook_files import json_lines
from envmeter.studies.watch.phases import Splitter
from envmeter.studies.watch.results import HotLine

MOST_LINES, LEAST_SAMPLES, LEAST_SHARE = 3, 5, 0.05
NOTABLE_SHARE = 0.2
"""A line that takes this share of the training gets a finding."""
_ENV_PHASES = ("env_step", "env_reset")


class Sample(NamedTuple):
    within: str
    """A phase of the environment, `learning`, or the kind of gap: `gap` or `after_update`."""
    site: int
    bucket: int
    place: list[str | int] | None
    is_saving: bool
    weight: int
    """The time that these samples stand for, in the sampler's first periods."""
    number: int


def read(file: Path) -> list[Sample]:
    return [Sample(*entry) for entries in json_lines(file) for entry in entries]


def long_gaps_are_saving(trainer: list[Sample], splitter: Splitter) -> bool:
    """Return whether the gaps that would be taken for learning are mostly saving or logging."""
    inferred = [s for s in trainer if s.within == "gap" and _phase(s, splitter) == "learning"]
    return sum(s.weight for s in inferred if s.is_saving) > sum(s.weight for s in inferred) / 2


def hottest(trainer: list[Sample], splitter: Splitter, others: list[Sample]) -> list[HotLine]:
    """List each phase's hottest lines. If other threads step for the trainer, theirs count."""
    in_env = [(sample.within, sample) for sample in others if sample.within in _ENV_PHASES]
    own = [(_phase(sample, splitter), sample) for sample in trainer]
    by_phase = defaultdict(list)
    for phase, sample in in_env + [p for p in own if not (in_env and p[0] in _ENV_PHASES)]:
        by_phase[phase].append(sample)
    return [line for phase, samples in by_phase.items() for line in _hottest_of(phase, samples)]


def _hottest_of(phase: str, samples: list[Sample]) -> list[HotLine]:
    weights, numbers = Counter[tuple[str | int, ...]](), Counter[tuple[str | int, ...]]()
    for sample in samples:
        weights[tuple(sample.place or ())] += sample.weight
        numbers[tuple(sample.place or ())] += sample.number
    lines = []
    for place, weight in weights.most_common():
        if place and numbers[place] >= LEAST_SAMPLES and weight >= LEAST_SHARE * weights.total():
            file, line, function = place
            name = str(file).removeprefix(f"{Path.cwd()}/")
            lines.append(HotLine(phase, name, int(line), str(function), weight / weights.total()))
    return lines[:MOST_LINES]


def of_the_wait(lines: list[HotLine], share: float) -> list[HotLine]:
    """Scale the lines of a vector's workers to the `share` of the trainer's wait that they step."""
    return [replace(h, share=h.share * share) if h.phase in _ENV_PHASES else h for h in lines]


def rows(lines: list[HotLine], phases: list[Row]) -> list[Row]:
    """Return the table `lines`, with the longest phase first. A share is one of the phase."""
    seconds = _seconds(phases)
    return [
        Row(
            {"phase": hot.phase, "file": hot.file, "line": hot.line},
            metrics={"share": Metric(hot.share, unit="share")},
        )
        for hot in sorted(lines, key=lambda hot: (-seconds.get(hot.phase, 0), -hot.share))
    ]


def findings(lines: list[HotLine], phases: list[Row]) -> list[Finding]:
    seconds = _seconds(phases)
    hot = max(lines, key=lambda line: line.share * seconds.get(line.phase, 0), default=None)
    training_s = sum(seconds.values()) - seconds["startup"]
    if hot is None or hot.share * seconds.get(hot.phase, 0) < NOTABLE_SHARE * training_s:
        return []
    message = (
        f"The hottest line of your code is {hot.file}:{hot.line}, in {hot.function}. It takes "
        f"{percent(hot.share)} of {hot.phase}."
    )
    return [Finding(Code("hot-line"), "info", message, headline=True)]


def _phase(sample: Sample, splitter: Splitter) -> str:
    if sample.within != "learning" and splitter.is_evaluation(sample.site):
        return "evaluation"
    if sample.within in ("gap", "after_update"):
        return splitter.phase_of_gap(sample.bucket, after_update=sample.within != "gap")
    return sample.within


def _seconds(phases: list[Row]) -> dict[str, float]:
    return {row.case["phase"]: row.metrics["seconds"].value or 0.0 for row in phases}
