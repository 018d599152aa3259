"""Several studies in one run."""

from envmeter.api.perform import perform
from envmeter.api.types import Actions, Files
from envmeter.model.report import Report
from envmeter.model.text_file import File
from envmeter.studies.addresses import Address
from envmeter.studies.options import Arguments


def audit(
    target: Address,
    *,
    budget: float = 75.0,
    episode: Address | None = None,
    actions: Actions = None,
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Run check, startup, throughput, profile and action sensitivity within `budget` seconds.

    The report's own findings are the verdict; its `parts` are the five studies' reports.
    """
    return perform("audit", locals())


def run(suite: File, *, resume: bool = False, output: Files = None) -> Report:
    """Run the studies that a TOML file lists. A budget that is missed is an error finding."""
    return perform("run", locals())
