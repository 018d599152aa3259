"""Starts or joins Ray without addressing any host that the user did not name.

By default, Ray asks three clouds' metadata services where it runs, finds its own address by way of
a public one, and reports that its usage reports are off. What prevents that rests on its internals:
`_common/usage/usage_lib.py`, `dashboard/modules/usage_stats/` and `_private/services.py`. Read
those again before adding a version to `AUDITED`.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from envmeter.errors import UsageError
from envmeter.model import LOCAL_RAY, Json, scratch
from envmeter.targets import addresses

AUDITED = ("2.61",)

_OFFLINE_VARIABLES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Loopback only. Ray reads this on import.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run`, its workers would install packages.
}
# A Unix socket's path has at most 107 bytes, of which Ray's own folders take up to 64.
_MAX_FOLDER_BYTES = 43


def load(address: str) -> Any:
    """Import Ray, which nothing in this process may have done before."""
    if address == LOCAL_RAY:  # What is set for some other cluster must not reach this one.
        for name in [variable for variable in os.environ if variable.startswith("RAY_")]:
            del os.environ[name]
    os.environ.update(_OFFLINE_VARIABLES)
    ray = addresses.import_place("ray")
    if address != LOCAL_RAY:
        return ray
    if ray.__version__.rpartition(".")[0] not in AUDITED or _was_imported_early():
        raise UsageError(
            f"envmeter starts only Ray {' or '.join(AUDITED)}, and only if it is the first to "
            f"import it, since it can then keep Ray off the network. This is Ray {ray.__version__}."
            " Install that version, or start Ray yourself and give --ray-address."
        )
    if len(os.fsencode(scratch())) > _MAX_FOLDER_BYTES:
        raise UsageError("The temporary folder's path is too long for Ray. Set TMPDIR=/tmp.")
    return ray


def connect(address: str, runtime_env: dict[str, Json], cpus: int) -> None:
    """Join a cluster; or start one on loopback, with `cpus` CPUs, that ends with this process."""
    ray = load(address)
    quiet = {"log_to_driver": False, "logging_level": "ERROR"}
    if address != LOCAL_RAY:
        ray.init(address, runtime_env=runtime_env, **quiet)
        return
    variables = {"HOME": str(Path.home()), "TMPDIR": str(scratch())}
    with _private_home():
        ray.init(
            LOCAL_RAY,
            num_cpus=cpus,
            resources={"TPU": 0},  # Otherwise a TPU machine would ask Google's metadata service.
            include_dashboard=False,
            runtime_env={**runtime_env, "env_vars": variables | runtime_env.get("env_vars", {})},
            _temp_dir=str(scratch()),
            **quiet,
        )


def _was_imported_early() -> bool:
    """Return whether Ray was imported before `load` restricted it to loopback."""
    from ray._private import ray_constants

    return bool(ray_constants.ENABLE_RAY_CLUSTER)


@contextmanager
def _private_home() -> Iterator[None]:
    """Set a temporary HOME, whose `ray_bootstrap_config.yaml` stops Ray from probing the clouds."""
    home, real = scratch() / f"home-{os.getpid()}", str(Path.home())
    home.mkdir(mode=0o700)
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    (home / "token").write_text(secrets.token_hex(32))
    os.environ.update(HOME=str(home), RAY_AUTH_TOKEN_PATH=str(home / "token"))
    try:
        yield
    finally:
        os.environ["HOME"] = real
