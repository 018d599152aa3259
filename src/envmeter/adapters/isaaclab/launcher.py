"""Isaac Lab's tasks as targets: configures one, and launches the simulator."""

import copy
import json
from contextlib import suppress
from importlib import import_module, metadata
from typing import Any

from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.targets import EXIT_STACK, Instance, Source, addresses

LAUNCHER_ARGUMENTS = {
    **dict.fromkeys(("device", "visualizer", "livestream", "experience", "kit_args"), False),
    **dict.fromkeys(("rendering_mode", "max_visible_envs"), False),
    **dict.fromkeys(("anim_recording_start_time", "anim_recording_stop_time"), False),
    **dict.fromkeys(("headless", "enable_cameras", "xr", "verbose", "info"), True),
    **dict.fromkeys(("deterministic", "anim_recording_enabled"), True),
}
"""The launcher's arguments, and whether each is a switch on the command line."""

_launched: dict[str, Any] = {}
"""The configuration with which this process has launched its simulator, by the task's name."""


class Task(Source):
    """`--env-arg`s that are not for the launcher are Hydra overrides: `env.decimation=4`."""

    adapter = "isaaclab"
    backends = ("loop", "native")
    resizable = exclusive = True
    module = "isaaclab"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        self._own_module, _, task = address.partition(":")[2].rpartition(":")
        super().__init__(task, args)
        _import_isaac_lab()
        if self._own_module:
            addresses.import_place(self._own_module)
        registry = import_module("gymnasium").registry
        if self.name not in registry:
            _import_extra_tasks()
        if self.name not in registry:
            raise UsageError(f"Isaac Lab has no task {self.name!r}.{suggest(self.name, registry)}")
        if self.name in _launched:
            self._config = _launched[self.name]
            self.usual_envs = self._config.scene.num_envs
        else:
            self.pending = {"task_config": self._configure, "app_launch": self._start}

    def make(self, instance: Instance) -> Any:
        """Each instance gets a copy of the configuration, since it changes the one it is given."""
        import gymnasium

        config = copy.deepcopy(self._config)
        config.scene.num_envs, config.seed = instance.envs, instance.seed
        return gymnasium.make(self.name, cfg=config)

    def code(self, envs: int, index: str = "0") -> str:
        return f"gymnasium.make({self.name!r}, cfg=cfg)"

    def program(self, envs: int) -> str:
        imports = ["import gymnasium", "import isaaclab_tasks"]
        if addresses.is_path(self._own_module):
            imports += ["import runpy", f"runpy.run_path({self._own_module!r})"]
        elif self._own_module:
            imports.append(f"import {self._own_module}")
        lines = (
            *imports,
            "from isaaclab.app import launch_simulation",
            "from isaaclab_tasks.utils import resolve_task_config",
            f"cfg, _ = resolve_task_config({self.name!r}, None, overrides={self._overrides()})",
            f"cfg.scene.num_envs, cfg.sim.device = {envs}, {self._config.sim.device!r}",
            f"with launch_simulation(cfg, {self._launcher_arguments()}):",
            f"    envs = {self.code(envs)}",
        )
        return "\n".join(lines)

    def _configure(self) -> None:
        from isaaclab_tasks.utils import resolve_task_config

        self._config, _ = resolve_task_config(self.name, None, overrides=self._overrides())
        self._config.sim.device = self.args.get("device", self._config.sim.device)
        self.usual_envs = self._config.scene.num_envs

    def _start(self) -> None:
        import torch
        from isaaclab.app import launch_simulation

        if (device := self._config.sim.device).startswith("cuda") and not torch.cuda.is_available():
            raise UsageError(
                f"{self.name} is to run on {device}, and PyTorch finds no GPU. To run it on the "
                "CPU, give --env-arg device=cpu."
            )
        EXIT_STACK.enter_context(launch_simulation(self._config, self._launcher_arguments()))
        _launched[self.name] = self._config

    def _overrides(self) -> list[str]:
        return [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in self.args.items()
            if key not in LAUNCHER_ARGUMENTS
        ]

    def _launcher_arguments(self) -> dict[str, Json]:
        launcher = {key: self.args[key] for key in LAUNCHER_ARGUMENTS if key in self.args}
        launcher["device"] = self._config.sim.device  # Or the launcher would impose cuda:0.
        if isinstance(names := launcher.get("visualizer"), str):
            launcher["visualizer"] = names.split(",")
        if not launcher.pop("headless", True):  # Headless means: with no visualizer.
            launcher.setdefault("visualizer", ["kit"])
        return launcher


def _import_isaac_lab() -> None:
    import_module("isaaclab")
    import warp

    # As in Isaac Lab's own commands, whose compiled kernels then serve us too. Warp reads this
    # when a module with kernels is imported.
    warp.config.enable_backward = False
    import isaaclab.app

    if not hasattr(isaaclab.app, "launch_simulation"):
        raise UsageError(
            "This Isaac Lab is older than 3.0, which envmeter needs to launch a task. Upgrade it, "
            "or name a function of your own that starts the app and makes the task."
        )
    import_module("isaaclab_tasks.utils")  # This registers the tasks.
    import_module("torch")


def _import_extra_tasks() -> None:
    """Register other projects' tasks and the experimental ones, as Isaac Lab's own command does."""
    for entry_point in metadata.entry_points(group="isaaclab.tasks"):
        entry_point.load()
    with suppress(ImportError):
        import_module("isaaclab_tasks_experimental")
