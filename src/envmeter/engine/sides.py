"""The options that name two sides."""

import json
import re
from dataclasses import replace
from typing import Annotated

from annotated_types import Interval

from envmeter.engine.timing.options import BackendName
from envmeter.errors import UsageError
from envmeter.model import Case, Target
from envmeter.options import PlayOptions, Syntax, option
from envmeter.options.types import Address, Arguments, Interpreter

SIDES = ("base", "new")
BUILD = "The shell command that compiles a side. It runs at the top of a copy of each."
Percent = Annotated[float, Interval(gt=0, le=99), Syntax("PERCENT")]
GitRef = Annotated[str, Syntax("REF")]
_INSTALLS = re.compile(
    r"\b(pip[\d.]*|conda|mamba|micromamba|poetry|pdm)\s+(-\S+\s+)*(un)?install\b|\buv\s+(sync|add)\b"
    r"|\bsetup\.py\s+(install|develop)\b|\bmaturin\s+develop\b"
)


def _build_command(name: str, value: object) -> str:
    command = str(value).strip()
    if (installs := _INSTALLS.search(command)) and not re.search("--target|--prefix", command):
        raise UsageError(
            f"--build runs in temporary copies, so `{installs[0]}` would leave your venv "
            "pointing at one. Give a command that builds in place, such as `python setup.py "
            "build_ext --inplace`."
        )
    return command


Command = Annotated[str, Syntax("COMMAND", _build_command)]


class SideOptions(PlayOptions):
    target: Address = option("BASE", position=1, parameter="base")
    new: Address | None = option("NEW", position=2)
    base_arg: Arguments = option("Like --env-arg, for the base side alone.", {})
    new_arg: Arguments = option("Like --env-arg, for the new side alone.", {})
    base_python: Interpreter | None = option("The base side's interpreter.")
    new_python: Interpreter | None = option("The new side's interpreter.")
    base_backend: BackendName | None = option("The base side's backend.")
    new_backend: BackendName | None = option("The new side's backend.")
    against: GitRef | None = option("The base is this git commit; the new side is your files.")
    build: Command | None = option(BUILD, defining=False)

    def check(self) -> None:
        super().check()
        if self.new and self.against:
            raise UsageError("--against takes one target, which it measures at two commits.")
        if self.build and not self.against:
            raise UsageError("--build compiles each side of --against, so give that too.")

    @property
    def has_two_sides(self) -> bool:
        apart = self.new or self.against or self.base_backend or self.new_backend
        return bool(apart) or self.side("base") != self.side("new")

    def side(self, name: str) -> Target:
        address = (self.new if name == "new" else None) or self.target
        arguments = self.env_arg | getattr(self, f"{name}_arg")
        python = getattr(self, f"{name}_python") or self.python
        return replace(self.subject, address=address, args=arguments, python=python)

    @property
    def cases(self) -> list[Case]:
        return [Case(self.side(side), play=self.play, side=side) for side in SIDES]

    def names(self) -> dict[str, str]:
        """Name each side by its target, adding the options that differ if those are the same."""
        names = {side: self.side(side).address for side in SIDES}
        if names["base"] != names["new"]:
            return names
        for side in SIDES:
            arguments = getattr(self, f"{side}_arg").items()
            marks: list[str | None] = [f"{key}={json.dumps(value)}" for key, value in arguments]
            marks += [getattr(self, f"{side}_python"), self.against if side == "base" else None]
            if mark := ", ".join(filter(None, marks)):
                names[side] += f" ({mark})"
        return names
