"""Checks that a step leaves the action that it is given as it was."""

from envmeter.model import codes
from envmeter.play.differences import short
from envmeter.play.episodes import TimeStep
from envmeter.play.values import digest
from envmeter.studies.check.watcher import BaseWatcher


class Watcher(BaseWatcher):
    code = codes.MUTATED_ACTION

    def fault_in(self, timestep: TimeStep) -> str | None:
        before, after = timestep.action, timestep.action_after
        if after is before or digest(after) == digest(before):
            return None
        return f"step left its action as {short(after)}"
