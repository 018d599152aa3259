"""Keeps searched policies beside the records, so that a second command need not search again."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search.results import Search
from envmeter.model import Case, encode, folder
from envmeter.model.case import POLICY_SUFFIX
from envmeter.model.writing import write_atomically
from envmeter.play.search.policy import Layout, PolicyFile

SUBFOLDER = "policies"


class PolicyFiles:
    """A file's name holds all that its search depends on, so a change gets a new one."""

    def __init__(self, context: Context, case: Case, discovery: Discovery, seed: int) -> None:
        target, identity = case.target, discovery.identity
        facts = [target.address, target.args, seed, identity.work, identity.packages]
        digest = hashlib.sha256(json.dumps(encode(facts), sort_keys=True).encode())
        for file in sorted(discovery.sources.values()):
            with suppress(OSError):
                digest.update(Path(file).read_bytes())
        self._prefix, self._run_folder = digest.hexdigest()[:12], context.host.folder

    def earlier(self, strategy: str, steps: int) -> Path | None:
        """Return the file of a whole search that was given so many steps, if there was one."""
        path = folder.FOLDER / SUBFOLDER / self._name(strategy, steps)
        return path if path.is_file() else None

    def keep(self, strategy: str, steps: int, layout: Layout, search: Search) -> Path:
        """Write a policy beside the records, or else where it lasts for this run."""
        name = self._name(strategy, f"cut-{search.steps}" if search.was_cut_short else steps)
        text = PolicyFile(layout, search.weights).text()
        try:
            (path := folder.make() / SUBFOLDER / name).parent.mkdir(exist_ok=True)
            write_atomically(path, text)
        except OSError:
            write_atomically(path := self._run_folder / name, text)
        return path

    def _name(self, strategy: str, steps: int | str) -> str:
        return f"{self._prefix}-{strategy}-{steps}{POLICY_SUFFIX}"
