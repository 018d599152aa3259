"""The worker side of `load`: opens the sessions, lets them settle, and measures a window."""

import resource
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from envmeter.adapters.base import event_loop
from envmeter.errors import Refused, Unsupported, UsageError
from envmeter.play.episode_actors import ScriptActor
from envmeter.studies.load import window
from envmeter.studies.load.monitors import HEALTH_EVERY_S, LAG_EVERY_S, Monitor
from envmeter.studies.load.results import Level, Load, Subject
from envmeter.studies.load.sessions import Session, now
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.packages import imported_versions

CONNECTING_AT_ONCE = 16
SETTLED_STEPS = 2
"""The window begins once the sessions have made this many steps each, on average."""
SETTLING_SHARE = (0.1, 3.0)
"""The least and the most time for the sessions to settle, as shares of the window."""
_TICK_S = 0.02


class LoadProbe(EnvProbe):
    def open(self, load: Load) -> Subject:
        self.load()
        _allow_descriptors(load.sessions)
        self._load, self._sessions = load, list[Session]()
        self.add_instance(Instance(0, load.seed))
        adapter = self.identified()[1]
        if adapter.vector:
            raise UsageError("The target is a vector. Name the single environment that it holds.")
        self._served = self.source.backends == ("sessions",)
        self._open_others()
        self.channel.enter("first_reset")
        if not self.case.play.is_given:
            adapter.reset(load.seed)
            adapter.random_actions(load.seed)
        work = self.source.identify(adapter.describe())
        return Subject(self._served, work, imported_versions(), adapter.note)

    def settle(self) -> None:
        """Start all sessions at once, as a batch does, and wait until that burst has passed."""
        load, start = self._load, now()
        self.channel.enter("warm_up")
        self._start_sessions()
        self._lag = Monitor(lambda: None, LAG_EVERY_S)
        self._health = Monitor(self._health_check(), HEALTH_EVERY_S)
        least_s, most_s = (share * load.seconds for share in SETTLING_SHARE)

        def has_settled() -> bool:
            calls = sum(len(session.steps.due) + len(session.errors) for session in self._sessions)
            return calls >= SETTLED_STEPS * load.sessions or all(s.lost for s in self._sessions)

        self._wait(start + least_s)
        self._settled = self._wait(start + most_s, has_settled)
        self._start, self._cpu_s = now(), time.process_time()

    def measure(self, seconds: float) -> Level:
        """Go on until the window is this long. Calls that fell due in it are waited for."""
        self.channel.enter("step")
        start, end, sessions = self._start, self._start + seconds, self._sessions
        self._wait(end)
        cores = (time.process_time() - self._cpu_s) / (now() - start)

        def unanswered() -> int:
            return sum((session.pending or end) < end for session in sessions)

        self._wait(end + self._load.timeout_s, lambda: not unanswered())
        hung = [f"no reply within {self._load.timeout_s:g} s"] * unanswered()
        errors = [
            text for session in sessions for due, text in session.errors if start <= due < end
        ] + hung
        lost = [session.errors[-1][1] for session in sessions if session.lost]
        steps = [s for session in sessions for s in session.steps.latencies(start, end)]
        ends = [moment for session in sessions for moment in session.episode_ends]
        waited_s = window.overlap(
            (span for session in sessions for span in session.waits), start, end
        )
        bound_s = self._load.bound_s
        return Level(
            seconds=seconds,
            step_rates=window.rates(
                (at for session in sessions for at in session.steps.done), start, end
            ),
            episode_rates=window.rates(ends, start, end),
            steps=window.times(steps),
            resets=window.times(
                [s for session in sessions for s in session.resets.latencies(start, end)]
            ),
            episodes=sum(start <= moment < end for moment in ends),
            errors=len(errors),
            first_error=next(iter(lost + errors), None),
            lost=len(lost),
            over_bound=sum(latency > bound_s for latency in steps) if bound_s else 0,
            group_wait_share=waited_s / seconds / len(sessions) if self._load.group > 1 else None,
            client_lag=window.times(self._lag.calls.latencies(start, end)),
            client_cores=cores,
            health=window.times(self._health.calls.latencies(start, end)),
            settled=self._settled,
            policy_share=self._policy_share(start, end) if self.case.play.chooses else None,
        )

    def _policy_share(self, start: float, end: float) -> float | None:
        choosing_s, stepping_s, resetting_s = (
            sum(sum(getattr(session, calls).latencies(start, end)) for session in self._sessions)
            for calls in ("choices", "steps", "resets")
        )
        return choosing_s / (choosing_s + stepping_s + resetting_s) if choosing_s else None

    def close(self) -> None:
        """Wait until a server has freed each session, so that the next load finds room."""
        self.channel.enter("close")
        for session in self._sessions:
            session.stop()
        if self._served:
            self._for_each(self.adapters, lambda adapter: adapter.close())

    def _open_others(self) -> None:
        refusals: list[Refused] = []

        def open_one(index: int) -> None:
            try:
                if not refusals:
                    self.adapters.append(
                        self.backend.build(Instance(index, self._load.seed + index))
                    )
            except Refused as error:
                refusals.append(error)

        self._for_each(range(1, self._load.sessions), open_one)
        if refusals:
            self.close()
            raise Refused(str(refusals[0]), accepted=len(self.adapters))

    def _for_each(self, items: Any, work: Callable[[Any], None]) -> None:
        with ThreadPoolExecutor(CONNECTING_AT_ONCE) as pool:
            for _ in (pool.map if self._served else map)(work, items):
                self.channel.heartbeat()

    def _start_sessions(self) -> None:
        load, gate = self._load, threading.Event()
        is_async = isinstance(self.actor, ScriptActor) and event_loop.is_async(self.actor.script)
        if is_async and not _can_be_awaited(self.adapters[0]):
            raise Unsupported("an async script needs a server, or an environment that is async")

        def run(session: Session, number: int, group: threading.Barrier) -> None:
            gate.wait()
            session.run(number, load.sessions, group)

        for number, adapter in enumerate(self.adapters):
            if number % load.group == 0:
                group = threading.Barrier(min(load.group, load.sessions - number))
            seed = load.seed + number * 100_003
            self._sessions.append(Session(adapter, self.actor, load, seed, self._served))
            work = partial(run, self._sessions[-1], number, group)
            threading.Thread(target=work, daemon=True).start()
            self.channel.heartbeat()
        gate.set()

    def _health_check(self) -> Callable[[], object]:
        """Return a call that the event loop answers by itself."""
        if self._served:
            from envmeter.adapters.openenv.server import endpoint
            from envmeter.adapters.openenv.websocket import Page

            return Page(endpoint(self.source.name, "health"), self._load.timeout_s).read
        return partial(event_loop.call, int)

    def _wait(self, deadline: float, until: Callable[[], bool] = lambda: False) -> bool:
        while not until():
            if fault := next((session.fault for session in self._sessions if session.fault), None):
                raise fault
            if (left_s := deadline - now()) <= 0:
                return False
            self.channel.heartbeat()
            time.sleep(min(left_s, _TICK_S * (1 + len(self._sessions) / 100)))
        return True


def _can_be_awaited(adapter: Any) -> bool:
    return adapter.awaitable or isinstance(adapter.env, event_loop.Blocking)


def _allow_descriptors(sessions: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if (needed := sessions + 100) > hard > 0:
        raise Unsupported(f"it needs {needed:,} open files, of {hard:,} allowed: raise ulimit -Hn")
    if 0 < soft < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
