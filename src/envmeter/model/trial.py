"""A trial: the raw outcome of one probe. A crash or a time-out is a status, not an exception."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from envmeter.model.case import Case
from envmeter.model.codec import OMIT_DEFAULT, Json, Printed

Status = Literal["ok", "failed", "timeout", "unsupported"]
_Fault = Literal["raised", "died", "timeout", "interference", "lost"]
_Refusal = Literal["unsupported", "usage", "refused", "unplaced"]
Cause = Literal[_Fault, _Refusal]


@dataclass(frozen=True)
class Failure:
    """Why a trial has no result, with all the evidence that the worker left."""

    cause: Cause
    message: Printed[str]
    phase: str | None = None
    stack: Printed[str] = ""
    """The traceback, or where the worker was stuck or crashed."""
    log: Printed[str] = ""
    """The last lines that the worker printed."""
    episode: int | None = None
    """The index that the episode script failed on."""
    accepted: int | None = None
    """The sessions that a server took before it refused the rest."""
    own_line: str | None = None
    """The line of envmeter that raised, if no Python code of the target was running."""
    exception: str | None = field(default=None, metadata=OMIT_DEFAULT)
    """The name of the class of what was raised."""

    @property
    def status(self) -> Status:
        if self.cause == "unsupported" or self.accepted:
            return "unsupported"
        return "timeout" if self.cause == "timeout" else "failed"

    @property
    def first_line(self) -> str:
        return self.message.partition("\n")[0]

    def text(self, seed: int | None = None) -> str:
        """Format one line that says what happened and where, followed by the evidence."""
        if self.cause in get_args(_Refusal):
            return self.message
        where = {"in": self.phase, "episode": self.episode, "seed": seed}
        place = ", ".join(f"{word} {value}" for word, value in where.items() if value is not None)
        first, _, rest = self.message.partition("\n")
        log = self.log and f"Last output:\n{self.log}"
        doubt = self.own_line and (
            f"It was raised at envmeter's {self.own_line}. Either the target has native code or "
            "returned what its API does not allow, or this is a bug in envmeter."
        )
        parts = [f"{first} ({place})" if place else first, self.stack or rest, doubt, log]
        return "\n".join(part.rstrip() for part in parts if part)


@dataclass(frozen=True)
class Trial:
    """What one probe found for one case in one round."""

    probe: str
    case: Case
    round: int = 0
    seed: int | None = None
    data: Json = None
    """The probe's own result, which its study's analysis decodes."""
    failure: Failure | None = None
    nodes: tuple[str, ...] = ()
    """The cluster's nodes that it ran on."""
    key: Json = None
    """What it is about, where one probe has several subjects: a check's name, a task's index."""

    @property
    def status(self) -> Status:
        return self.failure.status if self.failure else "ok"

    @property
    def error(self) -> str | None:
        return self.failure.text(self.seed) if self.failure else None
