"""The worker side of timing a start, from the imports to the end of the first step."""

import time
from itertools import pairwise

from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe

PHASES = ("the imports", "building it", "the first reset", "the first step")


class StartProbe(EnvProbe):
    def start(self, seed: int) -> dict[str, float]:
        """Return the seconds of each phase."""
        times = [time.perf_counter()]
        self.load()
        times.append(time.perf_counter())
        adapter = self.add_instance(Instance(0, seed, self.case.envs))
        times.append(time.perf_counter())
        self.channel.enter("first_reset")
        adapter = self.actor.driver(adapter)
        adapter.reset(seed)
        times.append(time.perf_counter())
        self.actor.attach(adapter, seed)
        start = time.perf_counter()
        adapter.advance(1)
        step_s = time.perf_counter() - start
        spans = (end - begin for begin, end in pairwise(times))
        return dict(zip(PHASES, [*spans, step_s], strict=True))
