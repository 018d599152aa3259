"""The options of `reward`: their flags, help, defaults and validation."""

from typing import Annotated

from annotated_types import Interval

from envmeter.errors import UsageError
from envmeter.model.case import POLICY_SUFFIX
from envmeter.options import PlayOptions, option
from envmeter.options.shared import AUTO, SEARCH_STEPS
from envmeter.options.types import FilePath, Seed


class Options(PlayOptions):
    """It searches for small policies, and compares them with random play and with your own.

    \b
    Examples:
      envmeter reward CartPole-v1
      envmeter reward my_env.py:Reach --success reached_goal --save-policy best.json
    """

    searches = True

    success: str | None = option("The entry of info.  [default: is_success or success]")
    steps: Annotated[int, Interval(ge=1000, le=10**10)] = option(
        "The steps of the main search.", SEARCH_STEPS
    )
    save_policy: FilePath | None = option("Write the searched policy, for --policy.", saved=False)
    replay: Seed | None = option("Search for nothing, and show the episode of this seed.")

    def check(self) -> None:
        super().check()
        self.at_most_one("replay", "save_policy")
        if self.save_policy and not str(self.save_policy).endswith(POLICY_SUFFIX):
            raise UsageError("--save-policy needs a name that ends in .json.")
        if self.actions:
            raise UsageError("A search takes its actions from the space, so leave --actions out.")

    @property
    def has_own_play(self) -> bool:
        return self.play.is_given and self.policy != AUTO
