"""Reads the hook's logs of single calls, and picks the process that runs concurrent rollouts."""

from pathlib import Path

from envmeter.studies.watch.hook.spans import MOST_SPANS
from envmeter.studies.watch.hook_files import GrowingFile
from envmeter.studies.watch.results import Rollouts, Run, Span
from envmeter.studies.watch.rollouts.summary import summarise

LEAST_SHARE = 0.1
"""A few calls of a model or a grader do not make rollouts of a plain training loop."""
DRAFT_GROWTH = 1.25
"""While the run goes on, the summary is made again once the log has grown by this factor."""


class SpanLogs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._logs: dict[Path, tuple[GrowingFile, list[Span]]] = {}
        self._summary: Rollouts | None = None
        self._summarised = 0

    def rollouts(self, run: Run, *, is_final: bool) -> Rollouts | None:
        """Return the summary of the run's rollouts, or None if it is one loop."""
        for path in self._folder.glob("*.spans"):
            file, spans = self._logs.setdefault(path, (GrowingFile(path), []))
            spans += (Span(*entry) for line in file.new_lines() for entry in line)
        total = sum(len(spans) for _, spans in self._logs.values())
        if is_final or total > DRAFT_GROWTH * self._summarised:
            self._summary, self._summarised = self._summarise(run), total
        return self._summary

    def _summarise(self, run: Run) -> Rollouts | None:
        logs = [[s for s in spans if s.end <= run.end] for _, spans in self._logs.values()]
        is_cut = any(len(spans) >= MOST_SPANS for spans in logs)
        if of_clients := [spans for spans in logs if any(s.how == "client" for s in spans)]:
            # The steps of a server that the script has started are inside those of its clients.
            logs = [[s for s in spans if s.how == "client" or not s.env] for spans in of_clients]
        if not (logs := [spans for spans in logs if _are_rollouts(spans, run)]):
            return None
        longest = max(logs, key=len)
        return summarise(longest, sum(len(spans) > len(longest) / 10 for spans in logs), is_cut)


def _are_rollouts(spans: list[Span], run: Run) -> bool:
    calls = [span for span in spans if span.kind != "update"]
    of_agents = sum(bool(span.how) or not span.env for span in calls)
    # The log begins at the first such call, which may follow a whole training.
    all_steps = run.timeline[-1].calls if run.timeline and len(spans) < MOST_SPANS else 0
    if of_agents > LEAST_SHARE * max(len(calls), all_steps):
        return True
    lanes = {span.lane for span in calls if span.kind == "step"}
    envs = {span.env for span in calls if span.kind == "step"}
    has_trainer = run.workers.calls or (run.timeline and run.timeline[-1].updates)
    return len(lanes) > 1 and len(envs) > 1 and not has_trainer
