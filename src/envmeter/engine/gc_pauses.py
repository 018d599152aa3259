"""The finding about garbage collection, which `throughput` and `profile` share."""

from envmeter.model import Code, Finding
from envmeter.model.figures import percent

NOTABLE_SHARE = 0.1


def gc_pauses(share: float, *, headline: bool = False) -> list[Finding]:
    """Return a warning if garbage collection takes a notable share of the time, or else []."""
    message = (
        f"Python's garbage collector takes {percent(share)} of the time. Steps make many lists, "
        "dicts or objects, and each full collection scans all that are alive. Call gc.freeze() "
        "once the environment is built, or keep its state in arrays."
    )
    finding = Finding(Code("gc-pauses"), "warning", message, headline=headline)
    return [finding] if share >= NOTABLE_SHARE else []
