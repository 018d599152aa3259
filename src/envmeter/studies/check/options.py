"""The options of `check`: their flags, help, defaults and validation."""

from typing import Annotated

from envmeter.options import PlayOptions, option
from envmeter.options.shared import IGNORE
from envmeter.options.types import Fields, one_of
from envmeter.studies.check.catalog import CHECK_NAMES

CheckName = Annotated[str, one_of(CHECK_NAMES)]


class Options(PlayOptions):
    """\b
    Example:
      envmeter check my_env.py:MyEnv --strict
    """

    tries_single_actions = True

    strict: bool = option("Fail on hazards too, not only on wrong data.", False, defining=False)
    only: tuple[CheckName, ...] | None = option("Run just these checks.", defining=False)
    ignore: Fields | None = option(IGNORE)
