import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import pytest
from gymnasium import spaces

import envmeter
from envmeter.engine.tasks import task_list
from envmeter.play.actors import RandomActor
from envmeter.studies.sensitivity import action_choices


@pytest.mark.parametrize(
    "text",
    [
        'a\n"b, c"\n',
        '\ufeffTask\r\na\r\n\r\n"b, c"\r\n',
        "Our tasks;;\n;;\nid;Tasks;note\n1;a;easy\n2;b, c;\n",
        'benchmark\tnote\n a \tx\n"b, c"\ty',
    ],
)
def test_a_task_list_from_a_spreadsheet_gives_its_columns_values(text):
    Path("tasks.csv").write_bytes(text.encode())
    assert task_list.read(Path("tasks.csv")) == ["a", "b, c"]


def test_several_columns_without_a_known_heading_are_refused():
    Path("tasks.csv").write_text("this,that\na,b")
    with pytest.raises(envmeter.UsageError, match="head the right one `task`"):
        task_list.read(Path("tasks.csv"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tasks.csv", "task,runs\na,1\nb,2\nTotal,3\n,\n"),
        ("tasks.csv", "group,seed\neasy,1\nhard,2\nGrand total:,3"),
        ("tasks.txt", "a\nb\nTOTAL: 2\n"),
    ],
)
def test_a_total_at_the_end_is_not_taken_for_a_task(name, text):
    Path(name).write_text(text)
    with pytest.raises(envmeter.UsageError, match="is a total: delete it"):
        task_list.read(Path(name))


def test_a_task_may_begin_with_the_word_total():
    Path("tasks.txt").write_text("a\ntotal recall")
    assert task_list.read(Path("tasks.txt")) == ["a", "total recall"]


def test_a_huge_box_is_refused_without_a_copy_for_each_choice():
    loop = SimpleNamespace(actor=RandomActor(), action_space=lambda: spaces.Box(-1, 1, (100_000,)))
    tracemalloc.start()
    with pytest.raises(envmeter.UsageError, match="10,000 choices"):
        action_choices.choices(loop)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2**20
