"""Loads a Stable-Baselines3 checkpoint, and repairs what its own `load` silently gets wrong."""

import json
import re
import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from envmeter.model import Json

# An argument's name -> the model's attribute.
_SCHEDULES = {
    "learning_rate": "lr_schedule",
    "clip_range": "clip_range",
    "clip_range_vf": "clip_range_vf",
}


@dataclass
class Loaded:
    model: Any
    statistics: Any = None
    companions: tuple[Path, ...] = ()
    notes: list[str] = field(default_factory=list)


def load(path: Path, vector: Any, arguments: dict[str, Json], normalize: Json) -> Loaded:
    """Load a checkpoint, with its `VecNormalize` statistics and with usable schedules."""
    saved = _saved_settings(path)
    loaded = Loaded(_load_model(path, vector, arguments))
    _rewind_schedules(loaded, saved)
    wanted = loaded.model._last_original_obs is not None if normalize is None else normalize
    if file := _statistics_file(path, wanted, normalize):
        loaded.statistics, loaded.companions = VecNormalize.load(str(file), vector), (file,)
        seen, steps = loaded.statistics.ret_rms.count, loaded.model.num_timesteps
        if abs(seen - steps) > max(steps / 10, saved["n_envs"]):
            loaded.notes.append(
                f"The statistics in {file.name} are of step {seen:,.0f}, and the weights of step "
                f"{steps:,}, so its inputs may be scaled differently from training. Save them with "
                "each checkpoint."
            )
    return loaded


def _saved_settings(path: Path) -> dict[str, Json]:
    if path.is_dir():
        raise ValueError(f"it is a folder; name its files, as in '{path.name}/*.zip'")
    if not zipfile.is_zipfile(path):
        raise ValueError("it is not a whole .zip file of Stable-Baselines3")
    with zipfile.ZipFile(path) as archive:
        saved = dict(json.loads(archive.read("data")))
    if "clip_range" not in saved:
        raise ValueError("it was saved by another algorithm than PPO")
    return saved


def _load_model(path: Path, vector: Any, arguments: dict[str, Json]) -> Any:
    given = {name: value for name, value in arguments.items() if name != "policy"}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = PPO.load(path, env=vector, n_steps=2, **given)
        except ValueError as error:
            if "spaces do not match" not in str(error):
                raise
            theirs = PPO.load(path, device="cpu")
            raise ValueError(
                f"its spaces do not match: it has {_describe_spaces(theirs)}, and the target "
                f"{_describe_spaces(vector)}. Any wrappers, such as a frame stack, belong in the "
                "target"
            ) from None
    # SB3 replaces by a default what it cannot unpickle, such as code from another Python version.
    lost = re.findall(r"not deserialize object (\w+)", " ".join(str(w.message) for w in caught))
    for name in lost:
        if name in _SCHEDULES and name not in given:
            raise ValueError(
                f"its {name} cannot be read here; give it with --trainer-arg {name}=VALUE"
            )
    return model


def _describe_spaces(owner: Any) -> str:
    """Describe the observation and action spaces of a model or a vector, for a message."""
    spaces = {"observations": owner.observation_space, "actions": owner.action_space}
    return " and ".join(f"{name} {space.shape or space}" for name, space in spaces.items())


def _rewind_schedules(loaded: Loaded, saved: dict[str, Json]) -> None:
    """Rewind by one round any schedule that has decayed to zero or below, as a linear one does."""
    model = loaded.model
    schedules = {name: getattr(model, attribute) for name, attribute in _SCHEDULES.items()}
    remaining = model._current_progress_remaining
    if decayed := [
        name for name, schedule in schedules.items() if schedule and schedule(remaining) <= 0
    ]:
        left = saved["n_steps"] * saved["n_envs"] / max(model._total_timesteps, 1)
        model._current_progress_remaining = left
        values = ", ".join(f"{name}={schedules[name](left):.2g}" for name in decayed)
        loaded.notes.append(
            "A schedule had decayed to zero, so the rounds use its value of one round before the "
            f"end: {values}. --trainer-arg sets another."
        )


def _statistics_file(path: Path, wanted: Json, normalize: Json) -> Path | None:
    """Find the `VecNormalize` statistics. The zip lacks them, and nothing warns of that."""
    if isinstance(normalize, str):
        return Path(normalize).absolute()
    names = [] if normalize is False else [f"{path.stem}.vecnormalize.pkl"]
    if wanted:
        names.append(re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", path.stem, count=1) + ".pkl")
        names += [f"{path.stem}/vecnormalize.pkl", "vecnormalize.pkl", "vec_normalize.pkl"]
    existing = next((file for name in names if (file := path.parent / name).is_file()), None)
    if wanted and not existing:
        raise ValueError(
            f"it needs the statistics of its VecNormalize. Save them beside it as {names[0]}, or "
            "name their file with --trainer-arg normalize=FILE"
        )
    return existing
