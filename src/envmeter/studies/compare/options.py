"""The options of `compare`: their flags, help, defaults and validation."""

from typing import Annotated

from annotated_types import Interval

from envmeter.engine.timing.options import BackendName, TimingOptions
from envmeter.errors import UsageError
from envmeter.model import Case, Target
from envmeter.options import Syntax, option
from envmeter.options.types import Address, Arguments, Interpreter
from envmeter.studies.compare.presets import PRESETS

SIDES = ("base", "new")
Percent = Annotated[float, Interval(gt=0, le=99), Syntax("PERCENT")]
GitRef = Annotated[str, Syntax("REF")]


class Options(TimingOptions):
    """Is NEW really faster than BASE, and is that fair?

    BASE and NEW are targets, or two saved records. One target is enough if an option sets the
    sides apart.

    \b
    Examples:
      envmeter compare my_env:MyEnv --against main --gate
      envmeter compare Ant-v5 --base-backend sync --new-backend async --envs 4
      envmeter compare monday.jsonl tuesday.jsonl
    """

    target: Address = option("BASE", position=1)
    new: Address | None = option("NEW", position=2)
    base_arg: Arguments = option("Like --env-arg, for the base side alone.", {})
    new_arg: Arguments = option("Like --env-arg, for the new side alone.", {})
    base_python: Interpreter | None = option("The base side's interpreter.")
    new_python: Interpreter | None = option("The new side's interpreter.")
    base_backend: BackendName | None = option("The base side's backend.")
    new_backend: BackendName | None = option("The new side's backend.")
    against: GitRef | None = option("The base is this git commit; the new side is your files.")
    threshold: Percent = option("The smallest change that matters.", 3.0)
    gate: bool = option("Exit with 1 if the new side is slower.", False)
    strict: bool = option("Like --gate, and also if it is inconclusive, partial or unfair.", False)
    preset: str | None = option(f"EnvPool's table: {', '.join(PRESETS)}.", saved=False)

    def check(self) -> None:
        super().check()
        if self.new and self.against:
            raise UsageError("--against takes one target, which it measures at two commits.")
        apart = self.new or self.against or self.base_backend or self.new_backend
        if not apart and self.side("base") == self.side("new"):
            raise UsageError(
                "There is only one side. Name a second target, or give --against, --new-arg, "
                "--new-backend or --new-python; --preset gives EnvPool's tables."
            )
        on_ray = "ray" in (self.base_backend, self.new_backend, *(self.backend or ()))
        if on_ray and (self.against or self.base_python or self.new_python):
            raise UsageError(
                "A cluster has one interpreter and one copy of the code, so the ray backend cannot "
                "tell such sides apart. Use --backend processes."
            )
        if self.rounds == 1:
            raise UsageError("One round gives no interval, so no verdict: use --rounds 2 or more.")

    @property
    def gates(self) -> bool:
        return self.gate or self.strict

    def side(self, name: str) -> Target:
        address = (self.new if name == "new" else None) or self.target
        arguments = self.env_arg | getattr(self, f"{name}_arg")
        python = getattr(self, f"{name}_python") or self.python
        return Target(address, arguments, python, self.adapter)

    @property
    def cases(self) -> list[Case]:
        return [Case(self.side(side), play=self.play, side=side) for side in SIDES]
