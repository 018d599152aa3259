"""One hash sees every bit of whatever an environment returns, or says that it cannot."""

import collections
import copy
import datetime
import decimal
import enum
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
from envs.players import HOLDERS
from hypothesis import given
from hypothesis import strategies as st

from envmeter.play import values


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@dataclass
class Level:
    metadata: int


class Queue(collections.deque):
    pass


def paletted(shade):
    from PIL import Image

    (image := Image.new("P", (2, 2))).putpalette([shade, 0, 0])
    return image


WRAPPED = {
    **{name: holder for name, holder in HOLDERS.items() if name != "lock"},
    "frozenset of tuples": lambda n: frozenset({(n, "a"), (0, "b")}),
    "subclass of deque": lambda n: Queue([n]),
    "bytearray": lambda n: bytearray([n]),
    "complex": lambda n: complex(0, n),
    "complex array": lambda n: np.array([1j * n]),
    "array of objects": lambda n: np.array([{"n": n}], object),
    "date": lambda n: datetime.date(2000, 1, n),
    "date of NumPy": lambda n: np.datetime64(n, "D"),
    "decimal": decimal.Decimal,
    "enum": Colour,
    "range": range,
    "large integer": lambda n: 2**64 + n,
    "namespace": lambda n: SimpleNamespace(n=n),
    "metadata of what is no reply": Level,
    "palette": paletted,
    "index of a table": lambda n: pandas.DataFrame({"x": [1.0]}, index=[n]),
    "name of a column": lambda n: pandas.DataFrame({f"x{n}": [1.0]}),
    "series of texts": lambda n: pandas.Series([str(n)]),
    "shape": lambda n: np.zeros(4).reshape(n, -1),
    "function": lambda n: (sum, max)[n - 1],
}


@pytest.mark.parametrize(
    "place", [lambda x: x, lambda x: {"key": [x, "text"]}], ids=["top", "list"]
)
@pytest.mark.parametrize("name", WRAPPED)
def test_a_change_inside_any_holder_changes_the_hash(name, place):
    one, again, other = (place(WRAPPED[name](n)) for n in (1, 1, 2))
    assert values.digest(one) == values.digest(again) != values.digest(other)
    assert values.unreadable("observation", one) == []


@pytest.mark.parametrize("value", [threading.Lock(), (n for n in ()), [1, "a", threading.Lock()]])
def test_a_value_that_cannot_be_read_is_named(value):
    (described,) = values.unreadable("observation", {"part": value})
    assert described.startswith("observation.part (a ")


def test_a_value_that_holds_itself_is_read():
    def ring(label):
        node = SimpleNamespace(label=label)
        node.left = node.right = node
        return node

    assert values.digest(ring(1)) == values.digest(ring(1)) != values.digest(ring(2))


def test_a_set_has_one_hash_whatever_the_hash_seed():
    code = "from envmeter.play.values import digest; print(digest(set('abcdefgh')))"
    runs = (
        subprocess.check_output([sys.executable, "-c", code], env={"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert len(set(runs)) == 1


def test_a_number_counts_by_its_value_and_a_replys_metadata_not_at_all():
    assert len(set(map(values.digest, [1, 1.0, True, np.float32(1), np.array(1)]))) == 1
    replies = (SimpleNamespace(done=False, metadata={"id": n}) for n in (1, 2))
    assert len(set(map(values.digest, replies))) == 1


nested = st.recursive(
    st.integers() | st.text("ab", min_size=1) | st.floats(0.25, 0.75),
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3)
        | st.dictionaries(st.sampled_from("xyz"), inner, min_size=1)
    ),
    max_leaves=6,
)


@given(nested, nested)
def test_values_hash_alike_just_if_they_are_equal(one, other):
    assert values.digest(one) == values.digest(copy.deepcopy(one))
    assert one == other or values.digest(one) != values.digest(other)


class Wall:
    def __init__(self, place=1):
        self.place = place


class Goal(Wall):
    pass


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([Wall()], [Goal()]),
        ({"cell": Wall()}, {"cell": Goal()}),
        ({0: {1: {}}, 1: {0: {}}}, {0: {2: {}}, 1: {0: {}}}),
        ({"a": None, "x": 1}, {"b": None, "x": 1}),
        ([[1], []], [[1], [], []]),
        ([2**63 + 1, -1], [2**63 + 2, -1]),
        (np.array(2**60), np.array(2**60 + 1)),
        (np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 2], mask=[1, 0])),
        ([np.ma.array([1, 2], mask=[0, 1]), "x"], [np.ma.array([1, 2], mask=[1, 0]), "x"]),
    ],
)
def test_structure_counts_as_data(one, other):
    assert values.digest(one) != values.digest(other)


def test_equal_values_hash_alike_wherever_they_are_in_memory():
    walls, used = [Wall(), Wall()], Path("a/b")
    hash(used), str(used)
    assert values.digest({walls[0]: 3}) == values.digest({walls[1]: 3})
    assert values.digest(walls) == values.digest([walls[0]] * 2)
    assert values.digest([used]) == values.digest([Path("a/b")])


def test_objects_that_all_link_to_each_other_are_each_read_once():
    def rooms(last):
        made = [Wall(place) for place in [*range(11), last]]
        for room in made:
            room.neighbours = [other for other in made if other is not room]
        return made

    assert len(list(values.leaves(rooms(11)))) < 200
    assert values.digest(rooms(11)) == values.digest(rooms(11)) != values.digest(rooms(12))
