"""What every adapter has to do, on episodes of five steps.

It needs nothing but the adapter's library, so it also runs as a script in another venv.
"""

import sys

from envmeter.backends.registry import BACKENDS
from envmeter.model.case import Case, Target
from envmeter.targets.resolve import resolve
from envmeter.targets.source import Instance

LENGTH = 5
CALLS = [0, 1, 1, 2, 3, 0, 5, 7, 11, 1, 64, 200]


def build(address, args=None, backend="loop", envs=1, adapter=None, **fields):
    case = Case(Target(address, args or {}, adapter=adapter), backend, 1, envs, **fields)
    return BACKENDS[backend](resolve(case.target), case).build(Instance(0, 0, envs))


def verify(adapter, envs=1, frame_skip=1, agents=0):
    assert adapter.describe().frame_skip == frame_skip, "frame skip"
    adapter.reset(0)
    adapter.choose = at_random = adapter.random_actions(0)
    steps = episodes = 0
    for calls in CALLS:
        counts = adapter.advance(calls)
        steps, episodes = steps + counts.steps, episodes + counts.episodes
        assert counts.steps <= calls * adapter.size, "more steps than calls can make"
        assert set(counts.lengths) <= {LENGTH}, "episode lengths"
        assert counts.agent_steps == agents * counts.steps, "agent steps"
        if adapter.size == envs:  # In lock step, the counts follow from each other exactly.
            assert episodes == envs * (steps // envs // LENGTH), "steps and episodes disagree"
        else:
            assert 0 <= steps - LENGTH * episodes < LENGTH * envs, "steps and episodes disagree"
    assert episodes >= 40 * adapter.size, "too little work"

    asked = []
    adapter.choose = lambda *seen: asked.append(seen) or at_random(*seen)
    adapter.advance(3)
    assert len(asked) >= 3, "the policy was not asked"
    adapter.reset()
    assert adapter.advance(1).episodes <= envs - adapter.size, "reset starts no new episodes"
    adapter.close()


if __name__ == "__main__":
    size, skip = map(int, sys.argv[2:])
    verify(build(sys.argv[1], envs=size), size, skip)
