"""The user's annotations may name what exists only for a type checker."""

import sys
from pathlib import Path

from helpers import quick, statuses

from envmeter.targets.signatures import declared_type, signature_of

POSTPONED = "" if sys.version_info >= (3, 14) else "from __future__ import annotations"
SOURCE = f"""{POSTPONED}
import os
from types import SimpleNamespace
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from stubs import Config, Reply

class Env:
    action_space = SimpleNamespace(n=2)
    def __init__(self, length: os.Missing, config: Config | None = None):
        self.length = length
    def reset(self, seed: int | None = None, options: Config = None) -> Reply:
        return 0, {{}}
    def step(self, action: int) -> Reply:
        return 0, 1.0, True, False, {{}}
"""


def test_an_environment_with_such_annotations_runs():
    Path("typed.py").write_text(SOURCE)
    assert statuses(quick("typed.py:Env", env_arg={"length": 3})) == {"loop": "ok"}


def test_a_parameters_type_is_read_whatever_the_other_annotations_are():
    exec(SOURCE, names := {})
    step, reset = names["Env"].step, names["Env"].reset
    assert declared_type(step, signature_of(step).parameters["action"]) is int
    assert declared_type(reset, signature_of(reset).parameters["options"]) is None
