"""A dataset reads alike however it was saved, or its fault is named."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from envmeter import UsageError
from envmeter.adapters.rewards import columns
from envmeter.adapters.rewards.files import rows_of

TASKS = [("Add 3, 4; then stop.", "007"), ('Say "hi"\nnow.', "1,5")]
ROWS = [{"prompt": prompt, "answer": answer} for prompt, answer in TASKS]
CSV = 'prompt,answer\n"Add 3, 4; then stop.",007\n"Say ""hi""\nnow.","1,5"\n'
SEMICOLONS = 'Question;Ground Truth\n"Add 3, 4; then stop.";007\n"Say ""hi""\nnow.";1,5\n'


def read(name, content, named=None, parameters=()):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = list(rows_of(Path(name)))
    chosen = columns.choose(rows[0], parameters, named)
    prompts = (str(columns.Prompt.of(chosen.prompt_in(row))) for row in rows)
    answers = (columns.text_in(columns.cell(row, chosen.answer)) for row in rows)
    return list(zip(prompts, answers, strict=True))


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_chat(prompt, answer):
    chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
    return {"messages": chat, "answer": answer}


def as_verl(prompt, answer):
    chat = [{"role": "user", "content": prompt}]
    return {"prompt": chat, "reward_model": {"ground_truth": answer}, "extra_info": {"answer": "x"}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\n" + lines(ROWS) + "\n \n"),
        ("a.JSONL", lines(ROWS).replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.jsonl", lines(ROWS).encode("utf-16")),
        ("a.jsonl", lines(as_verl(*task) for task in TASKS)),
        ("a.jsonl", lines({"input": p, "target": [a, "other"]} for p, a in TASKS)),
        ("a.jsonl", lines({"question": p, "result": a} for p, a in TASKS)),
        ("a.jsonl", lines({"instruction": p, "input": "", "output": a} for p, a in TASKS)),
        ("a.jsonl", lines(as_chat(*task) for task in TASKS)),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", lines(ROWS)),
        ("a.json", json.dumps({"version": 2, "data": ROWS})),
        ("a.json", json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]})),
        ("a.csv", CSV),
        ("a.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", f"Sums, week 3\n,\n{CSV},\n\n"),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.csv", f"sep=;\n{SEMICOLONS}"),
        ("a.csv", CSV.replace("prompt,answer", " PROMPT , Answer ,")),
        ("a.csv", CSV.replace("answer", "reward_model.ground_truth")),
        ("a.tsv", CSV.replace('",', '"\t').replace("prompt,", "prompt\t").encode("utf-16")),
    ],
)
def test_a_dataset_reads_alike_however_it_was_saved(name, content):
    assert read(name, content) == TASKS


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_verls_rows_read_alike_as_pandas_saves_them(suffix):
    import pandas

    table = pandas.DataFrame(as_verl(*task) for task in TASKS)
    getattr(table, f"to_{suffix}")(f"saved.{suffix}")
    assert read(f"a.{suffix}", Path(f"saved.{suffix}").read_bytes()) == TASKS


@pytest.mark.parametrize(
    ("content", "named", "tasks"),
    [
        ("word,to\nhot,cold\ninput,output\n", "to", [("", "cold"), ("", "output")]),
        (",text,kind\n0,why?,question\n", "kind", [("", "question")]),
        ("prompt,answer\ndef f(x):,    return x\n", None, [("def f(x):", "    return x")]),
        ('prompt, answer\nList two., "1,2"\n', None, [("List two.", "1,2")]),
        ("prompt,answer\nAdd 3 and 4., 7\n", None, [("Add 3 and 4.", "7")]),
        ("prompt,answers\nWhere?,\"['USA', 'US']\"\n", None, [("Where?", "USA")]),
        ("instruction,input,output\nAdd.,3 4,7\n", None, [("Add.\n\n3 4", "7")]),
        ("task_id,prompt\n7,Why?\n", None, [("Why?", None)]),
    ],
)
def test_each_cell_of_a_table_keeps_its_meaning(content, named, tasks):
    assert read("a.csv", content, named) == tasks


def test_an_object_is_answered_whole():
    content = lines([{"prompt": "Where?", "answer": {"x": 1, "y": 2}}])
    assert read("a.jsonl", content) == [("Where?", '{"x": 1, "y": 2}')]


cells = st.text("ab1 ,;\t|\"'é\n", max_size=12).map(lambda text: f"x{text}x")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    tasks=st.lists(st.tuples(cells, cells), min_size=1, max_size=8), mark=st.sampled_from(",;\t")
)
def test_any_cells_survive_any_delimiter(tasks, mark):
    with Path("saved.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=mark).writerows([("Prompt", "Answer"), *tasks])
    assert read("a.csv", Path("saved.csv").read_bytes()) == tasks


def test_of_two_likely_columns_the_user_or_the_signature_chooses():
    content = lines([{"problem": "1 + 1", "solution": "One more than one.", "answer": 2.0}])
    with pytest.raises(UsageError, match=r"answer or solution.*--answer-column"):
        read("a.jsonl", content)
    assert read("a.jsonl", content, named="Answer") == [("1 + 1", "2")]
    assert read("a.jsonl", content, parameters=["solution"]) == [("1 + 1", "One more than one.")]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.xlsx", "", "has to end in one of"),
        ("a.jsonl", lines(ROWS) + '{"prompt": "cut', "Line 3 of the dataset a.jsonl is no JSON"),
        ("a.json", "[1, 2]", "one list of objects"),
        ("a.json", "[{", "is not JSON"),
        ("a.csv", "prompt,answer\nAdd 3, 4,7\n", "Line 2 .* more cells"),
        ("a.csv", 'prompt,answer\n"Add 3,7\nAdd 4,8\n', "quotes are paired"),
        ("a.csv", "prompt,answer,Answer\n1,2,3\n", "the same name"),
        ("a.csv", f"{CSV}Total,8\n", "Line 5 .* is a total"),
        ("a.csv", "prompt,answer\nCafé?,1\n".encode("cp1252"), "not UTF-8"),
        ("a.parquet", "no table", "not Parquet"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(name, content, problem):
    with pytest.raises(UsageError, match=problem):
        read(name, content)
