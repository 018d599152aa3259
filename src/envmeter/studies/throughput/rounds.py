"""Times a set of cases: fresh processes each round, all alive together, taking turns."""

import random
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import accumulate

from envmeter.adapters.catalog import BACKENDS
from envmeter.model.case import Case
from envmeter.model.trial import Failure
from envmeter.runner import machine, turns
from envmeter.runner.worker import WorkerFailed
from envmeter.studies.run import Run
from envmeter.studies.survey.plan import Survey
from envmeter.studies.throughput.crew import Crew, Pace
from envmeter.studies.throughput.probe import Assignment, Timer
from envmeter.studies.throughput.timing import PROBE, Timing

SEEDS_PER_ROUND = 100_003
REPEATS_IN_COMPANY = 2
TIMES_AS_LONG_ALONE = 10


class Rounds:
    """`surveys` has one survey for each side that the cases name."""

    def __init__(
        self, run: Run, surveys: Mapping[str | None, Survey], pace: Pace, seed: int
    ) -> None:
        self._run, self._surveys, self._pace, self._seed = run, surveys, pace, seed
        self._rng = random.Random(seed)

    def play(
        self,
        cases: list[Case],
        rounds: int,
        still_wanted: Callable[[list[Case]], list[Case]] = list,
    ) -> None:
        """A case that fails gets no rate, so it sits out the rounds after."""
        self._run.progress.expect(2 * rounds)
        for number in range(rounds):
            if not cases:
                break
            self._run.progress.stage(f"round {number + 1} of {rounds}")
            groups = [[case] for case in cases] if self._pace.alone else [list(cases)]
            self._rng.shuffle(groups)
            seed = (self._seed + number * SEEDS_PER_ROUND) % 2**30
            failed = []
            for group in groups:
                outcomes = self._time(group, number, seed, share=len(group) / len(cases))
                for case, outcome in zip(group, outcomes, strict=True):
                    if isinstance(outcome, Failure):
                        failed.append(case)
                        outcome = self._blame(case, outcome, seed)
                    self._run.add(PROBE, case, outcome, number, seed)
            cases = still_wanted([case for case in cases if case not in failed])

    def _time(
        self, cases: list[Case], number: int, seed: int, share: float
    ) -> list[Timing | Failure]:
        run, pace = self._run, self._pace
        firsts = accumulate((case.workers * case.envs for case in cases), initial=0)
        parts = (
            Assignment(0, 1, at, seed, pace.steps, pace.episodes, run.fleet.timeout)
            for at in firsts
        )
        crews = [Crew(run, case, self._surveys[case.side], pace, next(parts)) for case in cases]
        self._launch(crews, describe=number == 0)
        run.progress.advance(share)

        for crew in self._rng.sample(crews, len(crews)):
            crew.warm_up()
        if pace.pin and (cpus := machine.allowed_cpus()) and all(c.single_threaded for c in crews):
            for crew in crews:
                crew.pin(cpus[number % len(cpus)])
        self._take_turns(crews, share)
        outcomes = [crew.conclude() for crew in crews]
        closings = run.fleet.each(Crew.close, crews, at_once=len(crews))
        return [
            replace(outcome, close_failure=closing) if isinstance(outcome, Timing) else outcome
            for outcome, closing in zip(outcomes, closings, strict=True)
        ]

    def _launch(self, crews: list[Crew], *, describe: bool) -> None:
        """No more start at once than there are cores, or starting would run into the time-out."""
        order = self._rng.sample(crews, len(crews))
        order.sort(key=lambda crew: not BACKENDS[crew.case.backend].pooled)  # Slowest to import.
        self._run.fleet.each(
            lambda job: job[0].launch(job[1], describe=describe and _may_differ(job[0].case)),
            [(crew, number) for crew in order for number in range(crew.processes)],
            at_once=self._run.cores,
        )

    def _take_turns(self, crews: list[Crew], share: float) -> None:
        shown = 0.0

        def show() -> None:
            nonlocal shown
            done = share * sum(crew.progress for crew in crews) / len(crews)
            self._run.progress.advance(done - shown)
            shown = done

        turns.take_turns(crews, self._rng, between=show)

    def _blame(self, case: Case, failure: Failure, seed: int) -> Failure:
        """A script shows interference if it keeps failing in company, and holds far longer alone.

        One that fails by chance passes this test less than once in a thousand times.
        """
        if failure.episode is None or case.workers == 1:
            return failure
        played = failure.episode + case.workers
        for _ in range(REPEATS_IN_COMPANY):
            (again,) = self._time([case], 1, seed, share=0)
            if isinstance(again, Timing) or again.episode is None:
                return failure
            played += again.episode + case.workers
        try:
            with self._run.fleet.worker(replace(case, workers=1)) as worker:
                worker.call(
                    Timer.build, Assignment(0, 1, 0, seed, None, self._pace.episodes), False
                )
                worker.call(Timer.play, TIMES_AS_LONG_ALONE * played)
                worker.call(Timer.close)
        except WorkerFailed as error:
            if error.failure.phase != "close":
                return failure
        return replace(failure, cause="interference")


def _may_differ(case: Case) -> bool:
    """Whether the survey's description might not hold for this case."""
    return BACKENDS[case.backend].own_code
