"""The options of `throughput`: their flags, help, defaults and validation."""

from envmeter.engine.timing.options import TimingOptions


class Options(TimingOptions):
    """TARGET is a Gymnasium id, module:name, file.py:name, a library's task such as
    envpool:Pong-v5, or an OpenEnv server. With no options, the sweep suits the usable cores.

    \b
    Examples:
      envmeter throughput Ant-v5
      envmeter throughput my_env.py:MyEnv --backend sync,async --envs 2,8 --policy-ms 2
    """
