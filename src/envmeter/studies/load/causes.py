"""Names what sessions wait for, from evidence that tells one cause from the others."""

from statistics import fmean

from envmeter.model import Code, Finding, Severity, codes
from envmeter.model.figures import counted, duration, number, percent
from envmeter.studies.load.results import Level

CLIENT_BOUND = Code("client-bound")
LONGER = 1.5
"""Steps queue if they take this many times as long as in a lone session, plus `NOTICEABLE_S`."""
NOTICEABLE_S = 0.002
MOSTLY = 0.5
BUSY_CLIENT_CORES, BUSY_MACHINE = 0.8, 0.9
CORE_WAIT_S = 0.02
NOTABLE_WAIT = 0.2


def waiting_s(level: Level, alone: Level) -> float:
    """Return how much longer a step takes than in a lone session, or 0 if not by much."""
    mean, base = level.steps.mean, alone.steps.mean
    return mean - base if mean and base and mean > LONGER * base + NOTICEABLE_S else 0.0


def is_client_bound(level: Level, alone: Level, served: bool) -> bool:
    """Return whether our own client, and not the server, limits this load.

    Without a server the answer is no: a late thread or a busy core may be the environment's doing.
    """
    late = (level.client_lag.mean or 0.0) > MOSTLY * (waiting_s(level, alone) or float("inf"))
    return served and (late or level.client_cores > BUSY_CLIENT_CORES)


def findings(levels: dict[int, Level], alone: Level, served: bool) -> list[Finding]:
    client_bound = {
        n: level for n, level in levels.items() if n > 1 and is_client_bound(level, alone, served)
    }
    queued = {
        n: level for n, level in levels.items() if n not in client_bound and waiting_s(level, alone)
    }
    causes = []
    if client_bound:
        fewest = min(client_bound)
        causes.append(_client_bound(fewest, client_bound[fewest]))
    if (most := max(queued, default=0)) > 1:
        causes.append(_queueing(most, queued[most], alone, served))
    return causes + _stragglers(levels) + _errors(levels)


def _client_bound(count: int, level: Level) -> Finding:
    message = (
        f"From {count:,} sessions on, our own client is the limit: it kept "
        f"{number(level.client_cores, 2)} cores busy, of the one that Python can use, and woke "
        f"{duration(level.client_lag.mean or 0.0)} late on average. The server may carry more. "
        "Give a longer --think, or run several clients on other machines."
    )
    return Finding(CLIENT_BOUND, "warning", message, {"sessions": count}, headline=True)


def _queueing(count: int, level: Level, alone: Level, served: bool) -> Finding:
    """Report that steps queue, and use the latency of /health to say what they wait for."""
    health_s, wait_s = level.health.mean, waiting_s(level, alone)
    rate = fmean(level.step_rates)
    sentences = [
        f"At {count:,} sessions, steps queue: one takes {duration(level.steps.mean or 0.0)} on "
        f"average, against {duration(alone.steps.mean or 0.0)} alone."
    ]
    if health_s is None:
        sentences.append("What they wait for is not known, since /health gave no answer.")
    elif level.machine_busy > BUSY_MACHINE and max(health_s, wait_s) < CORE_WAIT_S:
        sentences.append("The cause is not known, since waiting for a core can take that long.")
    elif health_s > MOSTLY / 2 * wait_s:
        sentences.append(
            f"The event loop is blocked: a call that runs no environment code took "
            f"{duration(health_s)}. A blocking call in an async step does that, and so does Python "
            "that computes. Move the first to a thread; for the second, run more processes."
        )
    else:
        sentences.append(
            f"The event loop stayed free, and answered in {duration(health_s)}. So they wait for "
            "something that they share, such as a lock, a pool or a judge, which lets "
            f"{number(rate, 2)} steps a second through."
        )
    if served and level.machine_busy > BUSY_MACHINE:
        sentences.append(
            f"This machine's cores were {percent(level.machine_busy)} busy, so a server on it was "
            "also slowed by our client."
        )
    return Finding(
        codes.QUEUEING, "warning", " ".join(sentences), {"sessions": count}, headline=True
    )


def _stragglers(levels: dict[int, Level]) -> list[Finding]:
    """Warn if sessions stand idle for long, waiting for the slowest episode of their group."""
    count = max(levels, key=lambda sessions: levels[sessions].group_wait_share or 0.0, default=0)
    if not count or (share := levels[count].group_wait_share or 0.0) < NOTABLE_WAIT:
        return []
    message = (
        f"At {count:,} sessions, a session stands idle for {percent(share)} of the time, while its "
        "group waits for its slowest episode. Start the next episode at once, or cut long ones off."
    )
    return [Finding(codes.STRAGGLERS, "warning", message, {"sessions": count}, headline=True)]


def _errors(levels: dict[int, Level]) -> list[Finding]:
    failing = {count: level for count, level in levels.items() if level.errors or level.lost}
    if not failing:
        return []
    count, level = max(failing.items(), key=lambda pair: (pair[1].lost, pair[1].error_share))
    lost = f", and {level.lost:,} lost their connection" if level.lost else ""
    message = (
        f"At {counted(count, 'session')}, {percent(level.error_share)} of the calls failed{lost}. "
        f"They are in no rate or latency. The first said:\n{level.first_error}"
    )
    severity: Severity = "error" if level.lost or not level.steps.count else "warning"
    return [Finding(codes.ERROR_REPLIES, severity, message, {"sessions": count})]
