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
