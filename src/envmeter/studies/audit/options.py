"""The options of `audit`: their flags, help, defaults and validation."""

from envmeter.options import PlayOptions


class Options(PlayOptions):
    """It runs check, reward, startup, throughput, profile and sensitivity, and ends with a verdict.

    \b
    Example:
      envmeter audit LunarLander-v3 -o report.html
    """

    tries_single_actions = True
