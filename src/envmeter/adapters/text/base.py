"""The base of the adapters for text environments, whose random actions depend on the state."""

import random
import re
import string
from importlib.util import find_spec
from pathlib import Path

from envmeter.adapters.base import Chooser
from envmeter.adapters.generic import GenericEnv
from envmeter.errors import UsageError
from envmeter.model import Work

_GOES_ONLINE = re.compile(r"\b(?:nltk|word_lists|load_dataset|OpenRouter\w*|mcp\w*|docker\w*)\b")


class TextEnv(GenericEnv):
    moves_are: str
    """Where its random actions come from, as the end of a sentence."""

    def random_actions(self, seed: int) -> Chooser:
        rng = random.Random(seed)
        self.note = f"Without a model, {self.moves_are}. --trajectories replays real play."
        return lambda observation, info: self.random_action(rng)

    def takes_seed(self) -> bool:
        return True

    def describe(self) -> Work:
        return Work(observation="text", action="text")


def junk(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=8))


def refuse_if_it_goes_online(name: str, entry_point: object) -> None:
    """Judge a registered task by its source, since even importing it may start a download."""
    spec = find_spec(entry_point.partition(":")[0]) if isinstance(entry_point, str) else None
    source = Path(spec.origin).read_text(errors="replace") if spec and spec.origin else ""
    if match := _GOES_ONLINE.search(source):
        raise UsageError(
            f"{name} may download data or call a service (it uses {match[0]}), and envmeter "
            "contacts nothing that you did not name. To allow that, name a function of your own "
            "that makes it."
        )
