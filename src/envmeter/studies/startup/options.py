"""The options of `startup`: their flags, help, defaults and validation."""

from pathlib import Path
from typing import Annotated

from envmeter.options import PlayOptions, Syntax, option
from envmeter.options.types import ISAAC_3, Address, Count, Envs, FilePath, IsaacFormat, RoundCount


def _read_patterns(name: str, value: object) -> dict[str, list[str]]:
    from envmeter.studies.startup import whitelist  # YAML is too slow to import for --help.

    return whitelist.read(Path(str(value)))


Patterns = Annotated[dict[str, list[str]], Syntax("PATH", _read_patterns)]


class Options(PlayOptions):
    """With --task, the command stands in for Isaac Lab's script: further words are configuration
    overrides, and its omniperf file is written unless another format is named.

    \b
    Examples:
      envmeter startup Ant-v5 --envs 1,16,64
      envmeter startup --task Isaac-Cartpole --num_envs 4096 --benchmark_backend json
    """

    rounds: RoundCount = option("Fresh processes after the first.", 5, defining=False)
    envs: tuple[Envs, ...] | None = option(
        "Several give the cost of each.", aliases=["--num_envs"], defining=False
    )
    top_n: Count | None = option(
        "Functions for each phase.  [default: 30]", aliases=["--top_n"], defining=False
    )
    whitelist: FilePath | None = option(
        "YAML: for each phase, patterns of the functions to report.",
        aliases=["--whitelist_config"],
        defining=False,
    )
    patterns: Patterns = option(default={}, source="whitelist", defining=False)
    package: tuple[str, ...] = option(
        "Count these packages as the environment's own.", (), defining=False
    )
    config: Address | None = option("A function to time as task_config.")
    launch: Address | None = option("A context manager to time as app_launch.")
    isaac_format: IsaacFormat | None = option(
        "omniperf, json, osmo, summary or schema. With -3 after it, as Isaac Lab 3.0 writes it.",
        aliases=["--benchmark_backend"],
        export="format",
    )
    output_path: FilePath | None = option(
        "The folder for Isaac Lab's files.", aliases=["--output_path"], export="folder"
    )

    @property
    def most_functions(self) -> int:
        return self.top_n or (5 if self.patterns else 30)

    @property
    def follows_isaac_3(self) -> bool:
        return any(name.endswith(ISAAC_3) for name in (self.isaac_format or "").split(","))

    @property
    def hooks(self) -> dict[str, str]:
        addresses = {"config": self.config, "launch": self.launch}
        return {name: address for name, address in addresses.items() if address}
