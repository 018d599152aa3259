"""The exceptions that the main process and the workers share."""

from collections.abc import Iterable

NOT_ON_WINDOWS = "envmeter needs POSIX signals and process groups. On Windows, run it under WSL."


class UsageError(ValueError):
    """Bad usage or input. The message names the cause and the fix."""


class VerdictRefused(UsageError):
    """What was measured would give a wrong answer, so no record of it is kept."""


class Unsupported(Exception):
    """This target cannot do what a case asks. That is a fact to report, not a fault."""


class Refused(Exception):
    """A server refused another session, after it had taken `accepted` of them."""

    def __init__(self, message: str, accepted: int = 0) -> None:
        super().__init__(message)
        self.accepted = accepted


class InvalidAction(ValueError):
    """An action does not fit a server's schema, so the environment never saw it."""


class EpisodeError(Exception):
    """The user's episode script raised; `__cause__` is what it raised."""

    def __init__(self, index: int) -> None:
        super().__init__(index)
        self.index = index


def suggest(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" with the nearest of the known names, or nothing."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold()[:200], by_folded, n=3)
    return f" Did you mean {' or '.join(by_folded[match] for match in near)}?" if near else ""
