"""The adapter for EnvPool, synchronous and asynchronous, and its tasks as targets."""

from typing import Any

import numpy as np

from envmeter.adapters.base import Chooser, Counts, Sampler, presampled, wrappers
from envmeter.adapters.base.vector import Vector
from envmeter.errors import Unsupported, UsageError, suggest
from envmeter.model import Json, Work
from envmeter.targets import Instance, Source, call_code

# EnvPool's setting -> the name that the other adapters give the same fact.
_DETAILS = {
    "repeat_action_probability": "sticky actions",
    "reward_clip": "reward clipping",
    "noop_max": "no-ops at reset",
    "use_fire_reset": "FIRE at reset",
    "episodic_life": "episodic life",
    "use_inter_area_resize": "area resize",
    "use_sequential_levels": "sequential levels",
}

_APIS = ("GymnasiumEnvPool", "DMEnvPool")


class Pool(Vector):
    """In asynchronous mode, a call is one `recv` and `send` of `batch_size` environments."""

    def __init__(self, env: Any) -> None:
        if type(env).__name__.endswith("DMEnvPool"):
            env = _with_gymnasium_api(env)
            self.note = "The pool was stepped through its Gymnasium API, over the same native code."
        super().__init__(env)
        self.size = int(env.config["batch_size"])
        self._envs = int(env.config["num_envs"])
        self._idle: list[tuple[Any, Any]] = []

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return hasattr(type(env), "async_reset") and type(env).__name__.endswith(_APIS)

    def reset(self, seed: int | None = None) -> None:
        """Reset all idle environments. The seed is ignored: EnvPool takes it at construction."""
        waiting = np.concatenate([info["env_id"] for _, info in self._idle]) if self._idle else None
        # `recv` only ever returns whole batches, so a remainder has to stay in flight.
        self._idle = [self.env.reset(waiting)]
        self._idle += [self.env.recv(reset=True) for _ in range(self._envs // self.size - 1)]

    def restart(self, seed: int) -> tuple[Any, Any]:
        if self.size < self._envs:
            raise Unsupported("an asynchronous pool returns its environments in no fixed order")
        spec = self.env.spec
        self.env = type(self.env)(type(spec)(spec.gen_config(**{**self.env.config, "seed": seed})))
        self._idle = [self.env.reset()]
        return self._idle[0]

    def advance(self, calls: int) -> Counts:
        send, recv, choose, idle = self.env.send, self.env.recv, self.choose, self._idle
        in_flight = min(calls, len(idle))
        for observation, info in idle[:in_flight]:
            send(choose(observation, info), info["env_id"])
        del idle[:in_flight]
        elapsed, ended = [], []
        for to_come in range(calls, 0, -1):
            observation, _, terminated, truncated, info = recv()
            if to_come > in_flight:
                send(choose(observation, info), info["env_id"])
            else:
                idle.append((observation, info))
            elapsed.append(info["elapsed_step"].tobytes())
            ended.append((terminated | truncated).tobytes())
        steps = np.frombuffer(b"".join(elapsed), dtype=np.int32)
        lengths = steps[np.frombuffer(b"".join(ended), dtype=np.bool_)]
        return Counts(int(np.count_nonzero(steps)), len(lengths), lengths[:64].tolist())

    def random_actions(self, seed: int) -> Chooser:
        from gymnasium.vector.utils import batch_space

        sampler = Sampler(batch_space(self.env.action_space, self.size), seed)
        return presampled(sampler.any, self.size)

    def describe(self) -> Work:
        config = self.env.config
        details = {name: config[key] for key, name in _DETAILS.items() if key in config}
        limit = config["max_episode_steps"]
        return Work(
            observation=wrappers.space_text(self.env.observation_space),
            action=wrappers.space_text(self.env.action_space),
            frame_skip=config.get("frame_skip", 1),
            episode_limit=limit if limit < 2**31 - 1 else 0,
            # EnvPool's Atari has the usual wrappers built in, and the details stand for them.
            wrappers=None if "noop_max" in config else (),
            details={k: round(v, 6) if isinstance(v, float) else v for k, v in details.items()},
        )


def _with_gymnasium_api(pool: Any) -> Any:
    """Rebuild a pool with Gymnasium's API. A task has one class per API, over one native class."""
    native: Any = type(pool).__mro__[1]
    kind = next(
        subclass for subclass in native.__subclasses__() if subclass.__name__.endswith(_APIS[0])
    )
    return kind(pool.spec)


class Task(Source):
    adapter = "envpool"
    backends = ("loop", "envpool", "envpool-async", "threads", "processes")
    resizable = True
    setup = "import envpool"
    module = "envpool"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        import envpool

        super().__init__(address.partition(":")[2], args)
        if self.name not in (known := envpool.list_all_envs()):
            raise UsageError(f"EnvPool has no task {self.name!r}.{suggest(self.name, known)}")
        try:
            settings = envpool.make_spec(self.name).config._fields
        except ImportError as error:
            raise UsageError(
                f"EnvPool cannot load {self.name}: {error}. Procgen needs Qt 5; on Debian: "
                "apt-get install libqt5gui5 libqt5core5a"
            ) from None
        for key in args:
            if key in ("num_envs", "batch_size", "seed"):
                raise UsageError(f"Set {key} with --envs, --batch-size or --seed, not --env-arg.")
            if key not in settings:
                raise UsageError(f"EnvPool's {self.name} has no {key!r}.{suggest(key, settings)}")

    def make(self, instance: Instance) -> Any:
        import envpool

        envs, seed = instance.envs, instance.seed
        return envpool.make_gymnasium(self.name, num_envs=envs, seed=seed, **self.args)

    def code(self, envs: int, index: str = "0") -> str:
        return call_code("envpool.make_gymnasium", self.name, num_envs=envs, **self.args)
