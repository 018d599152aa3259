"""Runs Gymnasium's own `check_env` on a single Gymnasium environment."""

import re
import traceback
import warnings
from inspect import signature
from typing import TYPE_CHECKING, Any

from envmeter.adapters.gymnasium.env import is_gymnasium
from envmeter.errors import Unsupported
from envmeter.model import codes
from envmeter.model.secret_patterns import hide_in_output
from envmeter.play.episodes import Episode
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result, Results

if TYPE_CHECKING:
    from envmeter.studies.check.context import CheckContext

_WARNING_MARKUP = re.compile(r"\x1b\[\d*m|WARN: ")


def run(context: "CheckContext") -> Results:
    with context.fresh() as worker:
        return {"gymnasium": worker.call(check_in_worker)}


def check_in_worker(probe: CheckProbe) -> Result:
    if probe.adapter.vector or not is_gymnasium(probe.adapter.env):
        return Result(skipped="it takes only single gymnasium.Env objects", applies=False)
    objection, advice = _run_env_checker(probe.adapter.env)
    if objection is None:
        return Result(advice=tuple(advice))
    probe.loop.reset(Episode(probe.seed))
    if probe.loop.mask() is not None:
        raise Unsupported("it ignores the action mask, and so may have broken the game")
    evidence = f"Gymnasium's own checker objects: {' '.join(objection.split())[:500]}"
    return Result(codes.GYMNASIUM_CHECKER, evidence, advice=tuple(advice))


def _run_env_checker(env: Any) -> tuple[str | None, list[str]]:
    """Run Gymnasium's `check_env`. Return its error, if any, and its warnings."""
    from gymnasium.utils.env_checker import check_env

    # These checks would open a window, and build a second instance. Gymnasium 0.29 has only one.
    skipped = {"skip_render_check", "skip_close_check"} & signature(check_env).parameters.keys()
    objection = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            check_env(env.unwrapped, **dict.fromkeys(skipped, True))
        except Exception as error:
            *_, last = traceback.extract_tb(error.__traceback__)
            if last.name == "__annotate__":  # From Python 3.14 on, it evaluates annotations.
                raise Unsupported(f"it cannot read an annotation ({error})") from None
            objection = hide_in_output(f"{type(error).__name__}: {error}")
    advice = (str(warning.message) for warning in caught if "WARN: " in str(warning.message))
    return objection, list(dict.fromkeys(_WARNING_MARKUP.sub("", text) for text in advice))
