"""Loads a checkpoint of Stable-Baselines3, with all that its own `load` gets wrong in silence."""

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
    saved = _saved_settings(path)
    loaded = Loaded(_model(path, vector, arguments))
    _revive_schedules(loaded, saved)
    wanted = loaded.model._last_original_obs is not None if normalize is None else normalize
    if file := _statistics_file(path, wanted, normalize):
        loaded.statistics, loaded.companions = VecNormalize.load(str(file), vector), (file,)
        seen, steps = loaded.statistics.ret_rms.count, loaded.model.num_timesteps
        if abs(seen - steps) > max(steps / 10, saved["n_envs"]):
            loaded.notes.append(
                f"The statistics in {file.name} are of step {seen:,.0f}, and the weights of step "
                f"{steps:,}, so its inputs may be scaled otherwise than it learnt. Save them with "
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


def _model(path: Path, vector: Any, arguments: dict[str, Json]) -> Any:
    given = {name: each for name, each in arguments.items() if name != "policy"}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = PPO.load(path, env=vector, n_steps=2, **given)
        except ValueError as error:
            if "spaces do not match" not in str(error):
                raise
            theirs = PPO.load(path, device="cpu")
            raise ValueError(
                f"its spaces do not match: it has {_spaces(theirs)}, and the target "
                f"{_spaces(vector)}. Any wrappers, such as a frame stack, belong in the target"
            ) from None
    # What it cannot unpickle, as from another version of Python, it replaces by its default.
    lost = re.findall(r"not deserialize object (\w+)", " ".join(str(w.message) for w in caught))
    for name in (each for each in lost if each in _SCHEDULES and each not in given):
        raise ValueError(f"its {name} cannot be read here; give it with --trainer-arg {name}=VALUE")
    return model


def _spaces(owner: Any) -> str:
    spaces = {"observations": owner.observation_space, "actions": owner.action_space}
    return " and ".join(f"{name} {space.shape or space}" for name, space in spaces.items())


def _revive_schedules(loaded: Loaded, saved: dict[str, Json]) -> None:
    """At the end of its training, a linear schedule is at zero, or below."""
    model = loaded.model
    schedules = {
        name: found for name, each in _SCHEDULES.items() if (found := getattr(model, each))
    }
    if dead := [
        name for name, at in schedules.items() if at(model._current_progress_remaining) <= 0
    ]:
        left = saved["n_steps"] * saved["n_envs"] / max(model._total_timesteps, 1)
        model._current_progress_remaining = left
        values = ", ".join(f"{name}={schedules[name](left):.2g}" for name in dead)
        loaded.notes.append(
            "A schedule had decayed to zero, so the rounds use its value of one round before the "
            f"end: {values}. --trainer-arg sets another."
        )


def _statistics_file(path: Path, wanted: Json, normalize: Json) -> Path | None:
    """The zip does not hold those of `VecNormalize`, and nothing warns if they are left out."""
    if isinstance(normalize, str):
        return Path(normalize).absolute()
    usual = [
        re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", path.stem, count=1) + ".pkl",
        f"{path.stem}/vecnormalize.pkl",
        "vecnormalize.pkl",
        "vec_normalize.pkl",
    ]
    names = [f"{path.stem}.vecnormalize.pkl", *usual * bool(wanted)] * (normalize is not False)
    found = next((file for name in names if (file := path.parent / name).is_file()), None)
    if wanted and not found:
        raise ValueError(
            f"it needs the statistics of its VecNormalize. Save them beside it as {names[0]}, or "
            "name their file with --trainer-arg normalize=FILE"
        )
    return found
