"""`--policy auto`: searches once for a policy that earns a high return, and keeps it in a file."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envmeter.engine import notices
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search import workers
from envmeter.engine.search.cross_entropy import CrossEntropy
from envmeter.errors import UsageError
from envmeter.model import Case, Code, Finding, Play, encode, folder
from envmeter.model.clocks import Deadline
from envmeter.model.writing import write_atomically
from envmeter.options import PlayOptions
from envmeter.options.shared import SEARCH_STEPS
from envmeter.play.search.policy import SUFFIX, PolicyFile
from envmeter.runner.calls import WorkerFailed

BUDGET_SHARE = 1 / 3


def with_searched_policy(context: Context, options: PlayOptions) -> PlayOptions:
    """Put a policy's file in place of `auto`. In a comparison, the search is on the base."""
    case, silent = replace(options.cases[0], play=Play()), context.unrecorded()
    if (discovery := discover(silent, case, options.seed, concurrency=True)) is None:
        return replace(options, policy=None)  # The study meets the same failure, and reports it.
    name, how = file_name(case, discovery, options.seed), "an earlier search"
    if not (path := folder.FOLDER / "policies" / name).is_file():
        context.progress.stage("searching for a policy")
        context.progress.expect(SEARCH_STEPS)
        try:
            with workers.started(context, case, discovery, options.seed) as players:
                method = CrossEntropy(players, "return", options.seed, context.progress.advance)
                search = method.search(
                    SEARCH_STEPS, Deadline(BUDGET_SHARE * context.deadline.left_s)
                )
        except WorkerFailed as error:
            raise UsageError(f"--policy auto found no policy: {error.failure.text()}") from None
        how = f"a search of {search.steps:,} steps"
        how += ", which the budget cut short" if search.was_cut_short else ""
        name = f"short-{name}" if search.was_cut_short else name  # The next command tries again.
        path = keep(context, name, PolicyFile(players.layout, search.weights))
    message = f"The policy is from {how}. `envmeter reward` says how well it plays.\n{path}"
    notices.add(context, Finding(Code("searched-policy"), "info", message))
    return replace(options, policy=str(path.absolute()))


def file_name(case: Case, discovery: Discovery, seed: int, strategy: str = "searched") -> str:
    """Name a policy's file by all that the search depends on, so that a change gets a new one."""
    target, identity = case.target, discovery.identity
    facts = [target.address, target.args, seed, identity.work, identity.packages]
    digest = hashlib.sha256(json.dumps(encode(facts), sort_keys=True).encode())
    for file in sorted(discovery.sources.values()):
        with suppress(OSError):
            digest.update(Path(file).read_bytes())
    return f"{digest.hexdigest()[:12]}-{strategy}{SUFFIX}"


def keep(context: Context, name: str, file: PolicyFile) -> Path:
    """Write a policy beside the records, or else where it lasts for this run."""
    try:
        (path := folder.make() / "policies" / name).parent.mkdir(exist_ok=True)
        write_atomically(path, file.text())
    except OSError:
        write_atomically(path := context.host.folder / name, file.text())
    return path
