"""The options of `check`: their flags, help, defaults and validation."""

from typing import Annotated

from envmeter.options import ACTIONS, TargetOptions, option
from envmeter.options.types import Address, one_of

CHECK_NAMES = (
    *("determinism", "seeding", "reset", "finite", "spaces", "aliasing", "instances", "isolation"),
    *("vectors", "copy", "memory", "descriptors", "speed", "fork", "close", "gymnasium"),
)
CheckName = Annotated[str, one_of(CHECK_NAMES)]


class Options(TargetOptions):
    """Is the data right: seeds, isolation, leaks?

    \b
    Example:
      envmeter check my_env.py:MyEnv --strict
    """

    strict: bool = option("Fail on hazards too, not only on wrong data.", False)
    only: tuple[CheckName, ...] | None = option("Run just these checks.")
    actions: Address | None = option(ACTIONS)
