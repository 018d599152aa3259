"""Runs `reward`: searches for a policy for each goal, and lets all play the same fresh seeds."""

from dataclasses import replace
from pathlib import Path

from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search import workers
from envmeter.engine.search.cross_entropy import FIRST_SEED, CrossEntropy
from envmeter.engine.search.policy_files import PolicyFiles
from envmeter.engine.search.results import Goal, Rollout, Search
from envmeter.errors import UsageError
from envmeter.model import Case, Play, expanded
from envmeter.model.clocks import Deadline
from envmeter.model.writing import explained, write_atomically
from envmeter.play.search.policy import PolicyFile, Weights
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.reward import frames, probe, results, rules
from envmeter.studies.reward.options import Options
from envmeter.studies.reward.results import Example, Setup, Strategy
from envmeter.studies.reward.rules import Contest
from envmeter.studies.reward.strategies import Played

EPISODES = 40
"""Each strategy plays so many episodes. The rewards of the first are kept step by step."""
EFFECT_EPISODES = 20
SHARES = {
    results.CONSTANT: 0.05,
    results.QUITTING: 0.1,
    results.SUCCEEDING: 0.4,
    results.HURRYING: 0.1,
}
"""The steps of each other search, as a share of the main one's."""
TIME_SHARES = {
    results.SEARCHED: 0.55,
    results.CONSTANT: 0.2,
    results.QUITTING: 0.25,
    results.SUCCEEDING: 0.6,
    results.HURRYING: 0.5,
}
"""The most that each search may take of the budget that is left. The rest is for judging."""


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
        self._files = PolicyFiles(context, case, discovery, options.seed)
        first_seed = options.seed * EPISODES % (FIRST_SEED - EPISODES)
        self._seeds = list(range(first_seed, first_seed + EPISODES))
        self._strategies: dict[str, Strategy] = {}

    def compare_strategies(self) -> None:
        context, options = self._context, self._options
        context.progress.expect(options.steps * (1 + sum(SHARES.values())))
        main = self._take_shared_search()
        seen = self._judge(results.RANDOM, None)
        if options.has_own_play:
            context.progress.stage("playing your own")
            given = self._players.first.call(probe.play_given, self._seeds)
            self._add(results.GIVEN, Strategy(given))
        main = main or self._search(results.SEARCHED, "return")
        seen = seen + self._judge(results.SEARCHED, main)
        self._save(main.weights)
        self._judge(results.CONSTANT, self._search(results.CONSTANT, "return"))
        if any(rollout.terminated and not rollout.success for rollout in seen):
            self._judge(results.QUITTING, self._search(results.QUITTING, "quitting"))
        if any(rollout.success is not None for rollout in seen):
            self._search_for_success(main)
        context.progress.stage("changing one value of the action at a time")
        seeds = self._seeds[:EFFECT_EPISODES]
        effects = self._players.first.call(probe.find_effects, main.weights, seeds)
        context.add(results.EFFECTS, self._case, effects, seed=options.seed)
        context.add(results.EXAMPLE, self._case, self._example(), seed=options.seed)

    def replay(self, seed: int) -> None:
        if self._options.has_own_play:
            self._add(results.GIVEN, Strategy(self._players.first.call(probe.play_given, [seed])))
        else:
            (rollouts,) = self._players.play([None], [seed], self._context.deadline, in_detail=True)
            self._add(results.RANDOM, Strategy(rollouts))

    def _take_shared_search(self) -> Search | None:
        """Return the main search, if an audit's checks have already run just that one."""
        shared = self._context.shared_search
        if not (shared and shared.finished and shared.finished.layout == self._players.layout):
            return None
        self._players.successes = shared.finished.successes
        self._context.progress.advance(shared.steps)
        return shared.finished.search

    def _search_for_success(self, main: Search) -> None:
        starts = filter(None, [main.weights, self._players.successes.best_weights])
        self._judge(results.SUCCEEDING, self._search(results.SUCCEEDING, "success", *starts))
        found = (contest := self._contest()).most_successful.search
        if found and rules.succeeds_late(contest):
            self._judge(results.HURRYING, self._search(results.HURRYING, "haste", found.weights))

    def _contest(self) -> Contest:
        return Contest({name: Played(name, one) for name, one in self._strategies.items()})

    def _search(self, name: str, goal: Goal, *starts: Weights) -> Search:
        progress, share = self._context.progress, SHARES.get(name, 1.0)
        progress.stage(f"searching for the strategy `{name}`")
        deadline = Deadline(TIME_SHARES[name] * self._context.deadline.left_s)
        method = CrossEntropy(self._players, goal, self._options.seed, deadline, progress.advance)
        is_blind = name == results.CONSTANT
        return method.search(int(self._options.steps * share), is_blind=is_blind, starts=starts)

    def _judge(self, name: str, search: Search | None) -> list[Rollout]:
        weights, file, players = search.weights if search else None, None, self._players
        (rollouts,) = players.play([weights], self._seeds, self._context.deadline, in_detail=True)
        if search:
            file = str(self._files.keep(name, self._options.steps, players.layout, search))
        self._add(name, Strategy(rollouts, search, file))
        return rollouts

    def _add(self, name: str, strategy: Strategy) -> None:
        self._strategies[name] = strategy
        rollouts = [
            replace(rollout, at_success=[], rewards=[] if number else rollout.rewards)
            for number, rollout in enumerate(strategy.rollouts)
        ]
        kept = replace(strategy, rollouts=rollouts)
        self._context.add(results.STRATEGY, self._case, kept, seed=self._options.seed, key=name)

    def _example(self) -> Example:
        contest = self._contest()
        episode, search = contest.example, contest.best.search
        assert search is not None
        rollouts = {
            name: replace(rollout, at_success=[])
            for name, strategy in self._strategies.items()
            for rollout in strategy.rollouts
            if rollout.seed == episode.seed
        }
        self._context.progress.stage("drawing an episode")
        policy = PolicyFile(self._players.layout, search.weights)
        drawn = frames.render(self._context, self._case, self._discovery, policy, episode)
        return Example(rollouts, drawn)

    def _save(self, weights: Weights) -> None:
        if name := self._options.save_policy:
            path: Path = expanded(name)
            try:
                write_atomically(path, PolicyFile(self._players.layout, weights).text())
            except OSError as error:
                why = explained(error, "name another file")
                raise UsageError(f"The policy cannot be saved as {path}: {why}") from None
