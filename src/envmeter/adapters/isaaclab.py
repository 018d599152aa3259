"""The adapter for Isaac Lab 3.0: vectors of tensors on one device, which reset within the step."""

import json
from contextlib import suppress
from importlib import import_module, metadata
from typing import Any

from envmeter.adapters.base import Adapter, Chooser, Counts, presampled, wrappers
from envmeter.adapters.base.episode_counter import EpisodeCounter
from envmeter.errors import Unsupported, UsageError, suggest
from envmeter.model import Json, Work
from envmeter.targets import EXIT_STACK, Instance, Source, addresses

_LAUNCHER_KEYS = ("device", "headless", "visualizer", "enable_cameras")
_TIMERS = ("scene_creation", "simulation_start")


class IsaacEnv(Adapter):
    vector = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if hasattr(env.unwrapped, "action_spaces"):
            raise Unsupported("Isaac Lab's multi-agent tasks are not supported")
        self.size = int(env.unwrapped.num_envs)

    @classmethod
    def accepts(cls, env: Any) -> bool:
        kinds = type(getattr(env, "unwrapped", env)).__mro__
        return any(kind.__module__.startswith("isaaclab.envs") for kind in kinds)

    def reset(self, seed: int | None = None) -> None:
        import torch

        # The seed went into the configuration. A later reset modifies tensors that a step made,
        # which is only allowed in inference mode.
        with torch.inference_mode(seed is None):
            self._observation, self._info = self.env.reset()
        self._counter = EpisodeCounter(self.size, resets_on_next_call=False)
        self.synchronise()

    def advance(self, calls: int) -> Counts:
        import torch

        step, choose, flags = self.env.step, self.choose, []
        observation, info = self._observation, self._info
        with torch.inference_mode():
            for _ in range(calls):
                observation, _, terminated, truncated, info = step(choose(observation, info))
                flags.append(terminated | truncated)
            self._observation, self._info = observation, info
            self.synchronise()
            return self._counter.count(flags)

    def random_actions(self, seed: int) -> Chooser:
        """Sample from [-1, 1], as Isaac Lab's own scripts do: its Box spaces are unbounded."""
        import torch

        inner, generator = self.env.unwrapped, torch.Generator().manual_seed(seed)
        space = inner.single_action_space
        if not hasattr(space, "low"):
            from isaaclab.envs.utils.spaces import sample_space

            space.seed(seed)
            return presampled(lambda: sample_space(space, inner.device, self.size), self.size)
        shape = (self.size, *space.shape)

        def sample() -> Any:
            uniform = torch.rand(shape, generator=generator, dtype=torch.float32)
            return (2 * uniform - 1).to(inner.device)

        return presampled(sample, self.size)

    def synchronise(self) -> None:
        import torch

        if str(device := self.env.unwrapped.device).startswith("cuda"):
            torch.cuda.synchronize(device)

    def describe(self) -> Work:
        inner = self.env.unwrapped
        return Work(
            observation=wrappers.space_text(inner.single_observation_space),
            action=wrappers.space_text(inner.single_action_space),
            frame_skip=inner.cfg.decimation,
            episode_limit=inner.max_episode_length,
        )

    def sub_timings(self) -> dict[str, float]:
        from isaaclab.utils.timer import Timer, TimerError

        found = {}
        for name in _TIMERS:
            with suppress(TimerError):
                found[name] = float(Timer.get_timer_info(name))
        return found


class Task(Source):
    """`--env-arg`s that are not for the launcher are Hydra overrides: `env.decimation=4`."""

    adapter = "isaaclab"
    backends = ("loop", "native")
    resizable = exclusive = True
    setup = "import gymnasium"
    module = "isaaclab"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        import gymnasium
        import isaaclab_tasks.utils  # Registers the tasks.
        from isaaclab.app import launch_simulation

        module, _, task = address.partition(":")[2].rpartition(":")
        super().__init__(task, args)
        if module:
            addresses.import_place(module)
        if self.name not in gymnasium.registry:
            _import_extra_tasks()
        if self.name not in gymnasium.registry:
            near = suggest(self.name, gymnasium.registry)
            raise UsageError(f"Isaac Lab has no task {self.name!r}.{near}")
        self._resolve, self._launch = isaaclab_tasks.utils.resolve_task_config, launch_simulation
        self.pending = {"task_config": self._configure, "app_launch": self._start}

    def make(self, instance: Instance) -> Any:
        import gymnasium

        self._config.scene.num_envs, self._config.seed = instance.envs, instance.seed
        if "device" in self.args:
            self._config.sim.device = self.args["device"]
        return gymnasium.make(self.name, cfg=self._config)

    def code(self, envs: int, index: str = "0") -> str:
        made = f"gymnasium.make({self.name!r}, cfg=cfg)"
        return f"{made}  # cfg.scene.num_envs = {envs}, inside launch_simulation"

    def _configure(self) -> None:
        overrides = [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in self.args.items()
            if key not in _LAUNCHER_KEYS
        ]
        # Without a list of overrides, even an empty one, it would parse sys.argv.
        self._config, _ = self._resolve(self.name, None, overrides=overrides)
        self.usual_envs = self._config.scene.num_envs

    def _start(self) -> None:
        launcher = {key: self.args[key] for key in _LAUNCHER_KEYS if key in self.args}
        launcher.setdefault("device", self._config.sim.device)  # Or it would impose cuda:0.
        if not launcher.pop("headless", True):  # In 3.0, headless means: with no visualizer.
            launcher.setdefault("visualizer", ["kit"])
        EXIT_STACK.enter_context(self._launch(self._config, launcher))


def _import_extra_tasks() -> None:
    """Register other projects' tasks and the experimental ones, as Isaac Lab's own command does."""
    for entry_point in metadata.entry_points(group="isaaclab.tasks"):
        entry_point.load()
    with suppress(ImportError):
        import_module("isaaclab_tasks_experimental")
