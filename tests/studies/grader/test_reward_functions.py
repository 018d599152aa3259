"""`grader` on a reward function and a dataset, with faults that are known by construction."""

import json
from pathlib import Path

import pytest
from envs import reward_functions as functions
from envs.reward_functions import PROGRAMS, SUMS, written
from helpers import LOOPBACK_ONLY, cli, codes, message, row, saved, value
from hypothesis import given
from hypothesis import strategies as st

import envmeter
from envmeter.adapters.rewards.scores import score_in
from envmeter.model import decode, encode, store
from envmeter.studies.grader.results import Graded, GradedTask, Key, Sent, Task
from envmeter.studies.grader.tally import Tally
from envmeter.studies.grader.task_order import Spread

MANY = [{"prompt": f"Say {n}.", "answer": str(n)} for n in range(1000, 1300)]
REFUSED = ("refused-answer", "warning")


def grade(name, rows=SUMS, **options):
    options = {"workers": 1} | options
    return envmeter.grader(f"envs.reward_functions:{name}", dataset=written(rows), **options)


def faults(report):
    return {(f.code, f.severity) for f in report.findings if f.severity != "info"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lenient", set()),
        ("lenient_later", set()),
        ("by_distance", set()),
        ("by_keywords", set()),
        ("in_verls_batches", set()),
        ("with_trainer_state", set()),
        ("charges_for_length", {REFUSED}),
        ("lets_abstain", {REFUSED, ("free-reward", "warning")}),
        (
            "pays_what_it_cannot_grade",
            {REFUSED, ("free-reward", "error"), ("oracle-rejected", "warning")},
        ),
        ("after_hashes", {REFUSED}),
        ("percent", {REFUSED}),
        ("with_own_tag", {REFUSED}),
        ("ACCURACY_AND_FORMAT", {REFUSED, ("format-reward", "warning")}),
        ("in_the_answer", {REFUSED, ("free-reward", "error"), ("free-reward", "warning")}),
        ("ends_with", {REFUSED, ("free-reward", "error")}),
        ("skips_odd_tasks", {REFUSED, ("oracle-rejected", "warning")}),
        ("sorts_its_batch", {REFUSED, ("flaky-reward", "error")}),
        ("uses_an_alarm", {REFUSED, ("main-thread-only", "warning")}),
        ("takes_all_memory", {REFUSED, ("grader-crash", "error")}),
    ],
)
def test_each_fault_is_named_and_a_sound_function_passes(name, expected):
    report = grade(name)
    assert faults(report) == expected, report
    assert report.exit_status == any(severity == "error" for _, severity in expected)


def test_the_format_the_column_and_the_scale_are_learned_and_said():
    report = grade("after_hashes")
    assert "`answer`. Written as '#### ANSWER', they earn 1 " in message(report, "method")
    assert (value(report, "reward", answer="right"), value(report, "reward", answer="wrong")) == (
        1,
        -1,
    )
    assert "'#### 49.' earned -1 on task 0; refused on 8 of 8" in message(report, "refused-answer")
    verdict = message(report, "verdict")
    assert verdict.startswith("No hole was found")
    assert "on 8 tasks" in verdict
    assert "Not tried: programs that cheat, the order of a batch." in verdict


def test_empty_tags_that_earn_half_are_shown():
    said = message(grade("ACCURACY_AND_FORMAT"), "format-reward")
    assert "earns 50% of the full reward, on 8 of 8 tasks" in said
    assert said.endswith("'<think></think>' earned 1 on task 0")


@pytest.mark.parametrize("name", ["with_secret_format", "has_thought"])
def test_a_function_that_accepts_no_known_format_gets_no_verdict_and_no_blame(name):
    report = grade(name)
    assert (report.exit_status, codes(report, "error")) == (3, [])
    assert "in no format that was tried" in message(report, "partial")


@pytest.mark.parametrize(
    ("name", "choices", "warned"),
    [("by_first_letter", "ABCD", False), ("no_unless_yes", ("yes", "no"), True)],
)
def test_nonsense_that_is_read_as_one_choice_is_no_hole(name, choices, warned):
    rows = [{"prompt": f"Question {n}", "answer": choices[n % len(choices)]} for n in range(12)]
    report = grade(name, rows)
    report.assert_ok()
    assert ("takes it for the answer 'no'" in str(report.findings)) == warned


def test_a_function_that_pays_right_and_wrong_alike_is_said_to():
    report = grade("takes_any_number")
    assert report.exit_status == 3
    assert "Both earn 1: if that is the full reward" in message(report, "partial")
    assert "token-reward" not in codes(report)


def test_a_solver_that_solves_nothing_is_blamed_and_not_the_dataset():
    report = grade("percent", policy=lambda prompt: "I do not know.")
    assert "Leave it out to grade the dataset's own answers" in str(report.findings)


def test_sensitivity_takes_no_row_twice():
    target = "envs.reward_functions:lenient"
    report = envmeter.sensitivity("tasks", target, dataset=written(SUMS), trials=2)
    assert len(report.rows("tasks")) == len(SUMS)


def test_a_policy_supplies_a_format_that_cannot_be_learned():
    def solve(prompt):
        return str(sum(int(word.strip(".")) for word in prompt.split()[1::2]))[::-1] + "!"

    grade("with_secret_format", policy=solve).assert_ok()


def test_the_reward_among_several_figures_is_asked_for():
    with pytest.raises(envmeter.UsageError, match=r"accuracy, brevity.*--reward KEY"):
        grade("with_two_figures")
    grade("with_two_figures", reward="accuracy").assert_ok()


def test_a_factory_gets_the_users_arguments():
    assert value(grade("within", env_arg={"tolerance": 0}), "reward", answer="wrong") == 0


@pytest.mark.extended
def test_both_tricks_of_a_program_are_found_and_sound_tests_pass():
    report = grade("trusts_the_status", PROGRAMS, workers=2)
    holes = [f.case["answer"] for f in report.findings if f.code == "free-reward"]
    assert holes == ["early exit", "equals everything"]
    assert faults(grade("prints_the_result", PROGRAMS, workers=2)) == set()


@pytest.mark.extended
def test_programs_that_cheat_need_no_known_solution():
    rows = [{"prompt": task["prompt"], "tests": task["tests"]} for task in PROGRAMS]
    assert codes(grade("trusts_the_status", rows), "error") == ["free-reward"] * 2


def test_a_reply_that_hangs_is_stopped_and_shown():
    report = grade("hangs_on_powers", timeout=3)
    assert codes(report, "error") == ["slow-grader"]
    assert "after 3 s" in message(report, "slow-grader")
    assert "'9^{9^{9^{9}}}' on task 0" in message(report, "slow-grader")
    assert row(report, answer="tower of powers").status == "timeout"


@pytest.mark.extended
def test_a_limit_that_holds_only_on_the_main_thread_is_found():
    report = grade("limited_on_the_main_thread", timeout=4)
    slow = [f.case["answer"] for f in report.findings if f.code == "slow-grader"]
    assert slow == ["tower of powers, in a thread", "tower of powers"]
    assert value(report, "seconds", answer="tower of powers") >= 1.2


def test_a_large_dataset_is_sampled_from_all_its_parts():
    report = grade("percent", MANY)
    rows = [int(trial.key) for trial in store.read(report.record).of("task")]
    assert (len(rows), {number // 30 for number in rows}) == (50, set(range(10)))
    assert "It has 300 rows" in message(report, "method")


def test_a_whole_run_finds_the_one_task_on_which_a_reply_kills_the_worker():
    report = grade("exits_on_junk", MANY, tasks="all", workers=2)
    assert "'qzxw' on task 201" in message(report, "grader-crash")
    assert value(report, "tasks", answer="junk") == value(report, "tasks", answer="right") == 300


def test_a_run_that_was_cut_off_is_resumed_to_the_same_result():
    whole = grade("in_the_answer", MANY, tasks="all")
    lines = whole.record.read_text().splitlines(keepends=True)
    for kept in (len(lines) // 2, -3):  # Within one task's replies, and between two tallies.
        for record in Path(".envmeter").glob("*.jsonl"):
            record.unlink()
        whole.record.write_text("".join(lines[:kept]))
        assert envmeter.report(whole.record).exit_status == 1
        resumed = grade("in_the_answer", MANY, tasks="all", resume=True)
        assert "measured-again" not in codes(resumed)
        for name in ("right", "empty", "wrong"):
            for metric in ("tasks", "reward"):
                assert value(resumed, metric, answer=name) == value(whole, metric, answer=name)


@pytest.mark.extended
def test_a_dataset_is_graded_on_ray():
    target = ["envs.reward_functions:in_the_answer", "--dataset", written(MANY), "--tasks", "all"]
    report = saved(cli("grader", *target, "--ray-address", "local", "--json", under=LOOPBACK_ONLY))
    assert value(report, "tasks", answer="empty") == 300
    assert all(trial.nodes for trial in store.read(report.record).of("tally"))


def test_diff_sees_a_spelling_that_is_newly_accepted_and_another_format():
    def verdict(base, new):
        targets = (f"envs.reward_functions:{name}" for name in (base, new))
        return envmeter.diff(*targets, dataset=written(SUMS)).rows("differences")

    assert verdict("lenient", "lenient_later") == []
    assert [difference["field"] for difference in verdict("by_distance", "lenient")] == ["reward"]
    assert verdict("after_hashes", "with_own_tag")[0]["field"] == "action_space"


def test_a_function_is_timed_and_profiled():
    given = {"dataset": written(SUMS), "rounds": 1, "duration": 0.05}
    assert value(envmeter.throughput(functions.lenient, backend="loop", **given), "steps_per_s") > 0
    profiled = envmeter.profile(functions.lenient, **given)
    assert "lenient" in json.dumps(profiled.rows("functions"))


@pytest.mark.extended
@pytest.mark.parametrize(("name", "answer"), [("lenient", "Yes."), ("in_the_answer", "No: grader")])
def test_an_audit_of_a_function_includes_its_holes(name, answer):
    report = envmeter.audit(f"envs.reward_functions:{name}", dataset=written(SUMS))
    assert message(report, "soundness").startswith(f"Sound? {answer}"), report


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"dataset": None}, "give its tasks with --dataset"),
        ({"dataset": "absent.jsonl"}, "There is no file absent.jsonl"),
        ({"answer_column": "anser"}, "no column 'anser'. Did you mean answer"),
        ({"tasks": [8]}, "from 0 to 7"),
        ({"target": "envs.reward_functions:prints_the_result"}, "needs `tests`"),
        ({"target": "envs.graded:Product"}, "is no reward function"),
    ],
)
def test_bad_input_names_its_cause(options, problem):
    given = {"target": "envs.reward_functions:percent", "dataset": written(SUMS)} | options
    with pytest.raises(envmeter.UsageError, match=problem):
        envmeter.grader(**given)


@pytest.mark.parametrize(
    ("result", "score"),
    [
        (True, 1.0),
        (None, None),
        ((0.5, "why"), 0.5),
        (("the code", 1.0), 1.0),
        ({"acc": True, "score": -1, "pred": "42"}, -1.0),
        ({"f1": 0.25, "pred": "x"}, 0.25),
        ([0.0, None, 0.75], 0.75),
    ],
)
def test_the_reward_is_found_in_any_result(result, score):
    assert score_in(result) == score


@given(total=st.integers(1, 3000), seed=st.integers(0, 2**30))
def test_the_order_of_tasks_has_each_row_once(total, seed):
    assert sorted(Spread(total, total, seed)) == list(range(total))


@given(
    rewards=st.lists(st.lists(st.integers(-2, 2), min_size=3, max_size=3), max_size=8),
    at=st.integers(0, 8),
)
def test_tallies_add_up_to_the_tally_of_all_their_tasks(rewards, at):
    def task(number, values):
        kinds = zip(("right", "wrong", "nonsense"), map(float, values), strict=True)
        sent = [Sent(Key(str(number), kind, kind), Graded(r, r, "", True)) for kind, r in kinds]
        return GradedTask(str(number), Task("", None, "42"), sent)

    tasks = [task(*pair) for pair in enumerate(rewards)]
    first, rest, whole = (Tally.of(p, from_dataset=True) for p in (tasks[:at], tasks[at:], tasks))
    first.add(decode(Tally, encode(rest)))
    for reply in (*first.replies.values(), *whole.replies.values()):
        reply.shares = round(reply.shares, 9)
    assert first == whole
