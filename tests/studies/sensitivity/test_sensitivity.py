from pathlib import Path

import contract
import gymnasium
import numpy as np
import pytest
from envs import faulty, known, rewarding
from helpers import codes, message, row, statuses, value, venv

import envmeter
from envmeter.demos import geography
from envmeter.model import store
from envmeter.play.actors import RandomActor
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.sensitivity import action_choices, effects
from envmeter.studies.sensitivity.experiment import Experiment
from envmeter.studies.sensitivity.results import Setup
from envmeter.studies.sensitivity.rewards import Signal
from envmeter.studies.sensitivity.trials import Design


def actions(target, **options):
    return envmeter.sensitivity("actions", target, **{"trials": 30, "workers": 1} | options)


def tasks(target, **options):
    return envmeter.sensitivity("tasks", target, **{"trials": 5, "workers": 1} | options)


def rewards(report, metric="reward"):
    rows = next(iter(report.tables.values()))
    return {next(iter(r.case.values())): r.metrics[metric].value for r in rows if r.metrics}


def experiment(address, **design):
    loop = EpisodeLoop(contract.build(address), RandomActor())
    made = Experiment(loop, Signal(loop.env, None), Design(**design))
    made.choices = action_choices.choices(loop)
    return made


@pytest.mark.parametrize("paired", [True, False])
def test_known_effects_lie_in_their_intervals_95_times_in_100(paired):
    truth, hits = [-0.5, 0.5, 0.5, -0.5], []
    for seed in range(150):
        trial = experiment("envs.rewarding:Levers", seed=seed, max_warmup_steps=2, paired=paired)
        setup = Setup(None, trial.design, [None], list("abcd"))
        found = list(effects.gather(setup, [trial.attempt(n, None) for n in range(15)]).values())
        hits += [
            not effects.effect(each, found, paired).excludes(truth[at])
            for at, each in enumerate(found)
        ]
    # Without pairing, the method cannot know what the actions share, and errs on the wide side.
    assert 0.92 <= np.mean(hits) <= (0.98 if paired else 1)


@pytest.mark.extended
@pytest.mark.parametrize(("name", "warm_up"), [("FrozenLake-v1", 12), ("Taxi-v4", 25)])
def test_results_agree_with_the_transition_table(name, warm_up):
    env = gymnasium.make(name).unwrapped
    states, count = range(env.observation_space.n), env.action_space.n
    legal = np.array(
        [env.action_mask(s) if name == "Taxi-v4" else [1] * count for s in states], float
    )
    pays = np.array(
        [[sum(p * r for p, _, r, _ in env.P[s][a]) for a in range(count)] for s in states]
    )
    moves = np.zeros((len(states), len(states)))
    for s, a in zip(*legal.nonzero(), strict=True):
        for p, following, _, ended in env.P[s][a]:
            moves[s, following] += p * (not ended) / legal[s].sum()
    reached, now = 0, env.initial_state_distrib
    for _ in range(warm_up + 1):
        reached, now = reached + now, now @ moves
    gain = pays - (pays * legal).sum(1, keepdims=True) / legal.sum(1, keepdims=True)

    report = actions(name, trials=3000, max_warmup_steps=warm_up, workers=2)
    for action in range(count):
        weights, found = reached * legal[:, action], row(report, action=str(action)).metrics
        for metric, table in (("reward", pays), ("effect", gain)):
            expected = weights @ table[:, action] / weights.sum()
            half = ((found[metric].high or 0) - (found[metric].low or 0)) / 2
            assert found[metric].value == pytest.approx(
                expected, abs=2 * half + 0.02 * (not half) + 1e-9
            )
    assert any(rewards(report, "ended").values())


def test_actions_are_ranked_and_the_idle_and_the_duplicates_are_named():
    report = actions(rewarding.Levers, trials=100)
    assert list(rewards(report))[:2] == ["pay", "twin"]
    assert sum(rewards(report, "effect").values()) == pytest.approx(0)
    assert "observation: idle." in message(report, "no-effect")
    assert "observation: pay, twin." in message(report, "duplicates")
    assert not {"no-effect", "duplicates"} & set(codes(actions(rewarding.Levers, trials=3)))


def test_chosen_actions_are_still_held_against_all_legal_ones():
    whole, part = actions(rewarding.Levers), actions(rewarding.Levers, action="PAY")
    assert rewards(part, "effect") == {"pay": rewards(whole, "effect")["pay"]}


def test_a_horizon_finds_a_delayed_reward():
    blind = actions(rewarding.Delayed)
    assert "--horizon" in message(blind, "no-signal")
    assert "ranking" not in codes(blind)
    assert rewards(actions(rewarding.Delayed, horizon=2), "effect") == {"2": 1, "1": 0, "0": -1}


@pytest.mark.parametrize(
    ("kind", "best", "count"),
    [("box", "[0]=high", 4), ("multi", "[0]=1", 5), ("dict", "[a][0]=high", 9)],
)
def test_actions_with_parts(kind, best, count):
    found = rewards(actions(rewarding.Linear, env_arg={"kind": kind}))
    assert (next(iter(found)), found[best], len(found)) == (best, 3, count)


def test_only_legal_actions_are_tried():
    report = actions(known.Masked, env_arg={"where": "method"}, max_warmup_steps=0)
    assert rewards(report, "effect") == {"4": 2, "0": -2}
    assert row(report, action="1").status == "unsupported"
    assert report.exit_status == 0


def test_a_list_of_typed_actions():
    latitude, longitude = geography.location(3)
    own = {"look": geography.Look(90), "right": geography.Guess(latitude, longitude)}
    report = actions(geography.Geography, actions=own, task=3, trials=3, max_warmup_steps=0)
    assert rewards(report) == {"right": 1, "look": 0}
    assert rewards(report, "ended") == {"right": 3, "look": 0}


def test_a_signal_from_info():
    assert rewards(actions(rewarding.Levers, reward="score.bonus")) == {
        "other": 5,
        "idle": 0,
        "pay": 0,
        "twin": 0,
    }


def test_warm_ups_that_end_early_are_tried_again_up_to_the_limit():
    enough = actions(known.Walk, max_warmup_steps=9)
    assert rewards(enough, "trials") == dict.fromkeys("210", 30)
    assert all(rewards(enough, "ended").values())
    short = actions(known.Walk, max_warmup_steps=50, max_attempts_multiplier=2)
    assert "from 60 attempts" in message(short, "attempts")
    assert "attempts" in codes(short, "warning")


def test_a_lossy_copy_is_never_trusted():
    report = actions(faulty.CopiesBadly, env_arg={"pay": 7})
    assert rewards(report) == {"2": 14, "1": 7, "0": 0}
    assert "not equal to it: snapshot" in message(report, "attempts")


@pytest.mark.parametrize("method", ["snapshot", "fork"])
def test_every_method_gives_what_a_replay_gives_even_if_the_proof_was_fooled(method):
    for address in ("envs.rewarding:Levers", "envs.faulty:CopiesBadly"):
        fast, plain = (experiment(address, restore=m, horizon=3) for m in (method, "replay"))
        for number in range(5):
            found, expected = fast.attempt(number, None), plain.attempt(number, None)
            assert (found.rewards, found.observations) == (expected.rewards, expected.observations)


def test_a_replay_that_does_not_repeat_is_admitted():
    report = actions(faulty.NoisyAction)
    assert "unpaired" in message(report, "nondeterministic")
    assert next(iter(rewards(report))) == "2"


@pytest.mark.extended
@pytest.mark.parametrize("target", ["LunarLander-v3", "envs.known:Walk"])
def test_one_seed_gives_the_same_rewards_at_any_worker_count(target):
    one, three = (rewards(actions(target, workers=count, max_warmup_steps=9)) for count in (1, 3))
    assert one == three
    assert rewards(tasks(target, workers=1)) == rewards(tasks(target, workers=3))


@pytest.mark.parametrize("how", ["raise", "segfault"])
def test_an_action_that_always_crashes_costs_only_its_own_trials(how):
    report = actions(faulty.BadAction, env_arg={"how": how})
    assert statuses(report, "action") == {"2": "ok", "0": "ok", "1": "failed"}
    assert rewards(report, "trials") == {"2": 30, "0": 30}
    assert "0 hit an error" in message(report, "attempts")
    assert report.exit_status == 1


@pytest.mark.parametrize("how", ["raise", "exit"])
def test_errors_in_some_states_are_told_from_endings(how):
    report = actions(faulty.BadAction, env_arg={"how": how, "age": 1}, max_warmup_steps=2, trials=9)
    errors = value(report, "errors", action="1")
    assert 0 < errors == 9 - value(report, "trials", action="1")
    assert value(report, "trials", action="2") == 9
    assert ": 0 warm-ups ended the episode" in message(report, "attempts")


def test_non_finite_rewards_are_counted_and_never_averaged():
    report = tasks(
        faulty.NotANumber, tasks=[1], trials=20, min_steps=30, max_steps=45, output="a.json"
    )
    assert 0 < value(report, "non_finite") < value(report, "trials") == 20
    assert value(report, "reward") == 0
    assert "non-finite" in codes(report, "error")


def test_tasks_are_seeds_or_listed_or_from_a_file_and_those_without_signal_are_named():
    assert list(rewards(tasks(known.Walk))) == list("0123456789")
    listed = tasks(rewarding.Levels, tasks="all", output_dir="out")
    assert rewards(listed)["rich"] == 2 * rewards(listed)["=evil/../x"]
    assert "1 of 3 tasks: flat." in message(listed, "no-signal")
    assert "\n'=evil" in Path("out/benchmarks_reward.csv").read_text()
    Path("Levels.TXT").write_bytes("# mine\r\nrich \r\n\r\nbroken\r\n".encode("utf-8-sig"))
    mine = tasks(rewarding.Levels, tasks="Levels.TXT", task_arg="level")
    assert statuses(mine, "task") == {"rich": "ok", "broken": "failed"}
    assert rewards(mine)["rich"] == rewards(listed)["rich"]


def test_resume_continues_where_the_record_ends():
    whole = actions(rewarding.Levers)
    lines = whole.record.read_text().splitlines(keepends=True)
    whole.record.write_text("".join(lines[:12]) + lines[12][:50])
    resumed = actions(rewarding.Levers, resume=True, workers=2)
    assert rewards(resumed) == rewards(whole)
    assert store.read(resumed.record).trials[:11] == store.read(whole.record).trials
    assert resumed.complete


@pytest.mark.parametrize(
    ("run", "options", "advice"),
    [
        (actions, {"action": "pya"}, "Did you mean pay"),
        (actions, {"reward": "scroe"}, "Did you mean score"),
        (actions, {"reward": "score"}, "not a number"),
        (actions, {"task": "castle"}, "--task-arg"),
        (actions, {"resume": True}, "no run with these options"),
        (tasks, {"tasks": ""}, "at least one"),
        (tasks, {"tasks": "empty.txt"}, "1 to 10,000 tasks"),
        (tasks, {"tasks": "all"}, "does not list"),
        (tasks, {"min_steps": 9, "max_steps": 3}, "above --max-steps"),
    ],
)
def test_bad_input_is_refused_first(run, options, advice):
    Path("empty.txt").write_text("\n\n")
    with pytest.raises(envmeter.UsageError, match=advice):
        run(rewarding.Levers, **options)


@pytest.mark.parametrize(
    ("target", "count"),
    [
        ("ale_py:ALE/Pong-v5", 6),
        ("dm_control:cartpole/balance", 2),
        ("pettingzoo.classic.tictactoe_v3:env", 9),
        pytest.param("gymnax:CartPole-v1", 2, marks=pytest.mark.extended),
    ],
)
def test_other_adapters(target, count):
    report = actions(
        target, trials=4, max_warmup_steps=2, python=venv("jax") if "gymnax" in target else None
    )
    assert len(rewards(report)) == count
    assert "nondeterministic" not in codes(report)


def test_a_constant_cost_of_living_is_no_signal():
    assert "2 of 2 tasks" in message(tasks("MountainCar-v0", tasks="1,2"), "no-signal")


def test_a_task_argument_that_reset_ignores_is_noticed():
    assert "levle" in message(
        tasks(rewarding.Levels, tasks="flat,rich", task_arg="levle"), "task-ignored"
    )


def test_attributes_that_only_share_a_name_with_a_listing_do_no_harm():
    assert "always zero" in message(actions(known.FixedMaze, max_warmup_steps=2), "no-signal")


def test_an_action_that_fails_only_at_the_start_keeps_its_other_trials():
    report = actions(faulty.BadAction, env_arg={"how": "raise", "age": 0}, replay=True)
    assert value(report, "trials", action="1") > 20


@pytest.mark.parametrize("mode", ["actions", "tasks"])
def test_a_vector_of_rewards_gets_a_row_for_each_objective(mode):
    report = envmeter.sensitivity(mode, known.TwoObjectives, trials=10, output="page.html")
    rows = report.tables[mode]
    assert {each.case["objective"] for each in rows} == {0, 1}
    if mode == "actions":
        paid = {(r.case["action"], r.case["objective"]): r.metrics["reward"].value for r in rows}
        assert {key: x for key, x in paid.items() if x} == {("1", 0): 1, ("2", 1): -2}
    else:
        assert all(r.metrics["reward"].value * (-1) ** r.case["objective"] > 0 for r in rows)


def test_only_the_action_that_fails_in_the_horizon_is_blamed():
    report = envmeter.sensitivity(
        "actions", faulty.OneBadOperation, trials=10, max_warmup_steps=0, horizon=5
    )
    assert [f.case for f in report.findings if f.severity == "error"] == [{"action": "[tool]=3"}]
    assert {each.metrics["trials"].value for each in report.tables["actions"]} == {10}


def test_a_crash_in_the_horizon_is_not_blamed_on_the_action_before_it():
    settings = {"env_arg": {"how": "exit", "age": 1}, "max_warmup_steps": 0, "horizon": 1}
    report = envmeter.sensitivity("actions", faulty.BadAction, trials=6, **settings)
    assert [f.case for f in report.findings if f.severity == "error"] == [None]
    assert "A random step after the tried action" in message(report, "failed")


def test_episodes_of_one_turn_get_no_warm_up():
    report = envmeter.sensitivity("actions", known.Walk, trials=20, env_arg={"length": 1})
    assert "20 states from 20 attempts" in message(report, "attempts")
