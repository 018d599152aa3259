"""The options of `compare`: their flags, help, defaults and validation."""

from envmeter.engine.sides import Percent, SideOptions
from envmeter.engine.timing.options import TimingOptions
from envmeter.errors import UsageError
from envmeter.options import option


class Options(SideOptions, TimingOptions):
    """BASE and NEW are targets, or two saved records. One target is enough if an option sets the
    sides apart.

    \b
    Examples:
      envmeter compare my_env:MyEnv --against main --gate
      envmeter compare Ant-v5 --base-backend sync --new-backend async --envs 4
      envmeter compare monday.jsonl tuesday.jsonl
    """

    threshold: Percent = option("The smallest change that matters.", 3.0, defining=False)
    gate: bool = option("Exit with 1 if the new side is slower.", False, defining=False)
    strict: bool = option(
        "Like --gate, and also if inconclusive, partial, unfair or different.",
        False,
        defining=False,
    )
    preset: str | None = option("EnvPool's table: atari, mujoco, box2d or procgen.", saved=False)

    def check(self) -> None:
        super().check()
        if not self.has_two_sides:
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
