"""The temporary folder that all processes of a run share."""

import os
from pathlib import Path

SCRATCH = "ENVMETER_SCRATCH"


def scratch() -> Path:
    """The run's temporary folder, which is removed however the run ends."""
    return Path(os.environ[SCRATCH])
