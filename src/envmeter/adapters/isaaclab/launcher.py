"""Isaac Lab's tasks as targets: configures one, and launches the simulator, in 3.0 and before."""

import json
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.targets import EXIT_STACK, Instance, Source, addresses, parameters

LAUNCHER_ARGUMENTS = {
    **dict.fromkeys(("device", "visualizer", "livestream", "experience", "kit_args"), False),
    **dict.fromkeys(("rendering_mode", "max_visible_envs"), False),
    **dict.fromkeys(("anim_recording_start_time", "anim_recording_stop_time"), False),
    **dict.fromkeys(("headless", "enable_cameras", "xr", "verbose", "info"), True),
    **dict.fromkeys(("deterministic", "anim_recording_enabled"), True),
}
"""The launcher's arguments, and whether each is a switch on the command line."""


class Task(Source):
    """`--env-arg`s that are not for the launcher are Hydra overrides: `env.decimation=4`."""

    adapter = "isaaclab"
    backends = ("loop", "native")
    resizable = exclusive = True
    setup = "import gymnasium"
    module = "isaaclab"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        import gymnasium
        import isaaclab.app
        import isaaclab_tasks.utils  # This import registers the tasks.

        module, _, task = address.partition(":")[2].rpartition(":")
        super().__init__(task, args)
        if module:
            addresses.import_place(module)
        if self.name not in gymnasium.registry:
            _import_extra_tasks()
        if self.name not in gymnasium.registry:
            near = suggest(self.name, gymnasium.registry)
            raise UsageError(f"Isaac Lab has no task {self.name!r}.{near}")
        self._is_3 = hasattr(isaaclab.app, "launch_simulation")
        home = isaaclab.app if self._is_3 else isaaclab_tasks.utils
        if not hasattr(home, "launch_simulation"):
            raise UsageError(
                "This Isaac Lab has no launch_simulation. Upgrade it, or name a function of your "
                "own that starts the app and makes the task."
            )
        self._resolve, self._launch = (
            isaaclab_tasks.utils.resolve_task_config,
            home.launch_simulation,
        )
        self.pending = {"task_config": self._configure, "app_launch": self._start}

    def make(self, instance: Instance) -> Any:
        import gymnasium

        self._config.scene.num_envs, self._config.seed = instance.envs, instance.seed
        if "device" in self.args:
            self._config.sim.device = self.args["device"]
        return gymnasium.make(self.name, cfg=self._config)

    def code(self, envs: int, index: str = "0") -> str:
        make_call = f"gymnasium.make({self.name!r}, cfg=cfg)"
        return f"{make_call}  # cfg.scene.num_envs = {envs}, inside launch_simulation"

    def _configure(self) -> None:
        overrides = [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in self.args.items()
            if key not in LAUNCHER_ARGUMENTS
        ]
        if "overrides" in parameters(self._resolve):
            self._config, _ = self._resolve(self.name, None, overrides=overrides)
        else:  # Before 3.0, Isaac Lab reads them from the command line.
            sys.argv[1:] = overrides
            self._config, _ = self._resolve(self.name, None)
        self.usual_envs = self._config.scene.num_envs

    def _start(self) -> None:
        launcher = {key: self.args[key] for key in LAUNCHER_ARGUMENTS if key in self.args}
        # Without a device, the launcher would impose cuda:0.
        launcher.setdefault("device", self._config.sim.device)
        if isinstance(names := launcher.get("visualizer"), str):
            launcher["visualizer"] = names.split(",")
        if not self._is_3:
            launcher.setdefault("headless", "visualizer" not in launcher)
        elif not launcher.pop("headless", True):  # In 3.0, headless means: with no visualizer.
            launcher.setdefault("visualizer", ["kit"])
        EXIT_STACK.enter_context(self._launch(self._config, launcher))


def _import_extra_tasks() -> None:
    """Register other projects' tasks and the experimental ones, as Isaac Lab's own command does."""
    from importlib import metadata

    for entry_point in metadata.entry_points(group="isaaclab.tasks"):
        entry_point.load()
    with suppress(ImportError):
        import_module("isaaclab_tasks_experimental")
