"""Runs `reward`: searches for a policy for each goal, and lets all play the same fresh seeds."""

from dataclasses import replace
from pathlib import Path

from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search import auto, workers
from envmeter.engine.search.cross_entropy import FIRST_SEED, CrossEntropy
from envmeter.engine.search.results import Goal, Rollout, Search
from envmeter.errors import UsageError
from envmeter.model import Case, Play, expanded
from envmeter.model.clocks import Deadline
from envmeter.model.writing import explained, write_atomically
from envmeter.options.shared import SEARCH_STEPS
from envmeter.play.search.policy import PolicyFile, Weights
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.reward import probe, results
from envmeter.studies.reward.options import Options
from envmeter.studies.reward.results import Setup, Strategy

EPISODES = 40
"""Each strategy plays so many episodes. The rewards of the first are kept step by step."""
EFFECT_EPISODES = 20
SHARES = {results.CONSTANT: 0.05, results.QUITTING: 0.1, results.SUCCEEDING: 0.4}
"""The steps of each other search, as a share of the main one's."""
TIME_SHARE = 0.5
"""The share of the budget that the searches may take. The rest is for judging what they found."""


def run(context: Context, options: Options) -> None:
    (case,) = options.cases
    case = case if options.has_own_play else replace(case, play=Play())
    if (discovery := discover(context, case, options.seed, concurrency=True)) is None:
        return
    try:
        with workers.started(context, case, discovery, options.seed, options.success) as players:
            context.add(results.LAYOUT, case, Setup(players.layout, players.horizon))
            run = _Run(context, case, discovery, options, players)
            if options.replay is None:
                run.compare_strategies()
            else:
                run.replay(options.replay)
    except WorkerFailed as error:
        context.add(results.LAYOUT, case, error.unless_usage(), seed=options.seed)


class _Run:
    def __init__(
        self,
        context: Context,
        case: Case,
        discovery: Discovery,
        options: Options,
        players: workers.Workers,
    ) -> None:
        self._context, self._case, self._discovery = context, case, discovery
        self._options, self._players = options, players
        self._seeds = [(options.seed + number) % FIRST_SEED for number in range(EPISODES)]
        self._step_s = (
            TIME_SHARE * context.deadline.left_s / (options.steps * (1 + sum(SHARES.values())))
        )

    def compare_strategies(self) -> None:
        context, options = self._context, self._options
        context.progress.expect(options.steps * (1 + sum(SHARES.values())))
        seen = self._judge(results.RANDOM, None)
        if options.has_own_play:
            context.progress.stage("playing your own")
            given = self._players.first.call(probe.play_given, self._seeds)
            self._add(results.GIVEN, Strategy(given))
        main = self._search(results.SEARCHED, "return")
        seen += self._judge(results.SEARCHED, main)
        self._save(main.weights)
        self._judge(results.CONSTANT, self._search(results.CONSTANT, "return"))
        if any(rollout.terminated and not rollout.success for rollout in seen):
            self._judge(results.QUITTING, self._search(results.QUITTING, "quitting"))
        if any(rollout.success is not None for rollout in seen):
            self._judge(
                results.SUCCEEDING, self._search(results.SUCCEEDING, "success", main.weights)
            )
        context.progress.stage("changing one value of the action at a time")
        seeds = self._seeds[:EFFECT_EPISODES]
        effects = self._players.first.call(probe.find_effects, main.weights, seeds)
        context.add(results.EFFECTS, self._case, effects, seed=options.seed)

    def replay(self, seed: int) -> None:
        if self._options.has_own_play:
            self._add(results.GIVEN, Strategy(self._players.first.call(probe.play_given, [seed])))
        else:
            (rollouts,) = self._players.play([None], [seed], in_detail=True)
            self._add(results.RANDOM, Strategy(rollouts))

    def _search(self, name: str, goal: Goal, start: Weights | None = None) -> Search:
        self._context.progress.stage(f"searching for the {name} policy")
        steps = int(self._options.steps * SHARES.get(name, 1.0))
        method = CrossEntropy(
            self._players, goal, self._options.seed, self._context.progress.advance
        )
        is_blind = name == results.CONSTANT
        return method.search(steps, Deadline(steps * self._step_s), is_blind=is_blind, start=start)

    def _judge(self, name: str, search: Search | None) -> list[Rollout]:
        self._context.stop_if_out_of_time()
        weights, file = search.weights if search else None, None
        (rollouts,) = self._players.play([weights], self._seeds, in_detail=True)
        if search:
            # A search that is shorter than that of `--policy auto` must not stand in for it.
            is_short = search.was_cut_short or self._options.steps < SEARCH_STEPS
            label = f"{name}-{search.steps}" if is_short else name
            name_of_file = auto.file_name(self._case, self._discovery, self._options.seed, label)
            policy = PolicyFile(self._players.layout, search.weights)
            file = str(auto.keep(self._context, name_of_file, policy))
        self._add(name, Strategy(rollouts, search, file))
        return rollouts

    def _add(self, name: str, strategy: Strategy) -> None:
        rollouts = [
            replace(rollout, at_success=[], rewards=[] if number else rollout.rewards)
            for number, rollout in enumerate(strategy.rollouts)
        ]
        kept = replace(strategy, rollouts=rollouts)
        self._context.add(results.STRATEGY, self._case, kept, seed=self._options.seed, key=name)

    def _save(self, weights: Weights) -> None:
        if name := self._options.save_policy:
            path: Path = expanded(name)
            try:
                write_atomically(path, PolicyFile(self._players.layout, weights).text())
            except OSError as error:
                why = explained(error, "name another file")
                raise UsageError(f"The policy cannot be saved as {path}: {why}") from None
