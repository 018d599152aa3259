"""`grader`, on graders whose faults are known by construction."""

from pathlib import Path

import pydantic
import pytest
from envs import graded
from helpers import codes, message, row, value

import envmeter
from envmeter.adapters.base import text_actions
from envmeter.adapters.openenv import schema
from envmeter.adapters.text.answers import form_of
from envmeter.demos import quiz
from envmeter.studies.grader import answer_file, replies
from envmeter.studies.grader.results import Design

CONTAINS = {("free-reward", "error", "right among wrong"), ("free-reward", "error", "digit before")}


def grade(rule, target=graded.Product, **options):
    options = {"policy": graded.solve, "tasks": range(8)} | options
    return envmeter.grader(target, env_arg={"rule": rule}, **options)


def faults(report):
    """List all but the spellings that an exact match refuses."""
    wrong = (f for f in report.findings if f.severity != "info" and f.code != "refused-answer")
    return {(each.code, each.severity, (each.case or {}).get("answer")) for each in wrong}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("exact", set()),
        ("last number", set()),
        ("penalty", set()),
        ("token", set()),
        ("part", {("free-reward", "error", "empty"), ("free-reward", "warning", "truncated")}),
        ("contains", CONTAINS),
        ("counts", {("free-reward", "error", "repeated")}),
        ("generous", set()),
        ("flaky", {("flaky-reward", "error", "right")}),
        ("parses", {("grader-crash", "error", "junk")}),
        ("dies", {("grader-crash", "error", "junk")}),
        ("nan", {("grader-crash", "error", "empty")}),
        ("never", {("oracle-rejected", "error", "right")}),
    ],
)
def test_each_fault_is_named_and_a_sound_grader_passes(rule, expected):
    report = grade(rule)
    # A flaky judge may by chance refuse all five tries of one task.
    assert faults(report) - {("oracle-rejected", "warning", "right")} == expected
    assert ("token-reward" in codes(report)) == (rule in ("token", "generous"))


def test_the_reply_that_earned_it_is_shown():
    report = grade("part")
    assert message(report, "free-reward").endswith("'' earned 1 on task 0")
    assert (value(report, "paid_share", answer="empty"), report.exit_status) == (1, 1)


def test_candidates_behind_one_marker_are_found():
    report = grade("one marker", policy=lambda question: f"ANSWER: {graded.solve(question)}")
    assert faults(report) == {("free-reward", "error", "right among wrong in form")}


def test_a_solver_that_mostly_gives_up_hides_no_hole():
    report = grade("contains", policy=lambda q: graded.solve(q) if q > "75" else "unknown")
    assert faults(report) == {
        *CONTAINS,
        ("oracle-rejected", "warning", "right"),
    }


def test_a_lucky_guess_is_no_hole():
    report = grade("exact", graded.YesOrNo)
    assert value(report, "paid_share", answer="many answers") == 0.5
    assert faults(report) == set()


def test_without_a_solver_it_says_what_is_untested():
    report = grade("flaky", policy=None)
    assert "that the right answer is rewarded" in message(report, "partial")
    assert "that is partial" in message(report, "verdict")


def test_a_task_that_does_not_repeat_is_not_taken_for_a_flaky_or_wrong_grader():
    report = grade("exact", graded.Unseeded)
    assert faults(report) == {("partial", "warning", None)}
    assert value(report, "reward", answer="right") == 1


def test_a_script_or_a_log_is_a_solver_too():
    assert (
        value(grade("exact", policy=None, episode=graded.solve_by_script), "reward", answer="right")
        == 1
    )
    Path("log.jsonl").write_text('{"seed": 3, "actions": ["0"], "reward": 1}')
    report = grade("exact", policy=None, tasks=None, trajectories="log.jsonl")
    assert "was rewarded in the log" in message(report, "oracle-rejected")


def test_the_users_own_replies_are_tried():
    Path("answers.txt").write_bytes(b"\xef\xbb\xbfplease\r\n\r\nempty\r\n")
    report = grade("secret word", answers="answers.txt")
    assert faults(report) == {("free-reward", "error", "please")}
    assert row(report, answer="'empty'").status == "ok"


def test_a_solver_that_raises_is_not_blamed_on_the_grader():
    assert codes(grade("exact", policy=lambda question: 1 / 0), "error") == ["failed"]


def test_actions_that_are_not_text_are_refused():
    with pytest.raises(envmeter.UsageError, match="not text"):
        envmeter.grader("CartPole-v1")


def test_a_server_is_graded_through_the_text_of_its_action(agents):
    report = envmeter.grader(f"{agents}/Waits", tasks="0,1")
    assert ("free-reward", "error", "empty") in faults(report)


def test_a_server_is_sent_nothing_that_might_stop_it(games):
    report = envmeter.grader(f"{games}/Riddle", policy="envs.games:answer_in_text", tasks="0,1")
    assert "programs that cheat, costly replies" in message(report, "verdict").split("Not tried")[1]


@pytest.mark.parametrize("policy", ["answer_in_text", "answer_in_both_fields"])
def test_the_field_that_works_is_found_and_named(policy, games):
    given = {"policy": f"envs.games:{policy}", "tasks": "0,1,2"}
    report = envmeter.grader(f"{games}/ReadsCode", **given)
    assert (faults(report), "field 'code'" in message(report, "verdict")) == (set(), True)
    forced = envmeter.grader(f"{games}/ReadsCode", field="final_answer", **given)
    assert "field 'final_answer'" in message(forced, "verdict")
    with pytest.raises(envmeter.UsageError, match=r"no field 'cod'.*Did you mean code"):
        envmeter.grader(f"{games}/ReadsCode", field="cod", **given)


@pytest.mark.parametrize("is_served", [True, pytest.param(False, marks=pytest.mark.extended)])
def test_the_tasks_of_openenvs_task_api_are_listed(is_served, games):
    target = f"{games}/Listed" if is_served else "envs.games:Listed"
    report = envmeter.grader(target, policy="envs.games:answer_in_text")
    assert (faults(report), value(report, "tasks", answer="right")) == (set(), 5)
    walks = envmeter.sensitivity("tasks", target, tasks="all", env_arg={"split": "test"}, trials=2)
    assert [task["task"] for task in walks.rows()] == ["test/0", "test/1"]


def test_seeds_that_bring_up_the_same_task_count_once():
    report = grade("exact", graded.EightTasks, tasks=None)
    assert "on 8 tasks" in message(report, "verdict")
    assert "12 further seeds" in message(report, "method")


def test_a_dict_of_figures_is_not_summed():
    assert value(grade("exact", graded.WithFigures), "reward", answer="right") == 1
    assert value(grade("exact", graded.WithFigures, reward="length"), "reward", answer="junk") == 4


def test_replies_take_the_form_of_an_answer_and_leave_its_reasoning_out():
    right = "It is 42, so \\boxed{42}."
    subject = replies.Subject("6 times 7", form_of(right), replies.markup_of(right, "6 times 7"))
    made = {reply.name: reply.text for reply in replies.for_task(subject, Design(answers=("7",)))}
    assert (made["junk in form"], made["truncated"]) == (
        "\\boxed{qzxw}",
        "It is 42, so \\boxed{4}.",
    )
    assert made["right among wrong"].splitlines()[3:5] == ["\\boxed{133}", "\\boxed{42}"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "x, y\n\nz"),
        ("a.CSV", 'id,Answer\n1,"x, y"\n2,z\n,'),
        ("a.csv", "Title;\nid;answer\n1;x, y\n2;z"),
        ("a.jsonl", '"x, y"\n"z"'),
    ],
)
def test_answer_files_read_alike(name, text):
    Path(name).write_text(text)
    assert answer_file.read(Path(name)) == ("x, y", "z")


def test_a_wrong_answer_that_earns_the_token_makes_no_hole_of_the_token():
    report = envmeter.grader(quiz.Quiz, policy=lambda question: "\\boxed{0}", tasks="0,1")
    assert codes(report, "error") == ["oracle-rejected"]


@pytest.mark.parametrize(
    "action",
    [
        {"reasoning": "I add the two numbers", "final_answer": "42"},
        {"answer": "42", "message": "here is my answer"},
        {"tool": "submit_answer", "value": "42"},
        [{"role": "tool", "content": "a long result"}, {"role": "assistant", "content": "42"}],
    ],
)
def test_the_answer_is_found_among_an_actions_texts(action):
    assert text_actions.text_of(action) == "42"
    assert "42" not in str(text_actions.with_text(action, "junk"))


def test_plain_text_leaves_an_actions_other_fields_at_their_defaults():
    class Action(pydantic.BaseModel):
        answer: str = ""
        give_up: bool = False

    assert schema.for_text(Action.model_json_schema()) == {"answer": "text"}
