"""Counts the steps and episodes of a vector from its end-of-episode flags."""

from typing import Any

import numpy as np

from envmeter.adapters.base import tensors
from envmeter.adapters.base.protocol import Counts

# Episode lengths are tracked for this many environments only, so that a large vector is not slowed.
TRACKED_ENVS = 8


class EpisodeCounter:
    """Counts the flags of many calls at once, so that the inner loop only has to store them.

    With `resets_on_next_call`, the call after an ending resets that environment and is not a step.
    """

    def __init__(self, size: int, *, resets_on_next_call: bool) -> None:
        self._size = size
        self._lag = int(resets_on_next_call)
        self._calls = 0
        self._awaiting_reset = 0
        self._began = [0] * min(size, TRACKED_ENVS)

    def count(self, flags: list[Any]) -> Counts:
        """Count the work in `flags`: for each call, a tensor or the bytes of a boolean array."""
        if not flags:
            return Counts(0)
        if tensors.is_tensor(flags[0]):
            ended = tensors.stack_to_host(flags)
        else:
            ended = np.frombuffer(b"".join(flags), dtype=np.bool_)
        ended = ended.reshape(len(flags), self._size)
        episodes = int(np.count_nonzero(ended))
        awaiting = int(np.count_nonzero(ended[-1]))
        resets = (self._awaiting_reset + episodes - awaiting) * self._lag
        self._awaiting_reset = awaiting

        lengths = []
        calls, envs = ended[:, :TRACKED_ENVS].nonzero()
        for call, env in zip((calls + self._calls + 1).tolist(), envs.tolist(), strict=True):
            lengths.append(call - self._began[env])
            self._began[env] = call + self._lag
        self._calls += len(flags)
        return Counts(ended.size - resets, episodes, lengths)


def keep(flags: Any) -> Any:
    """Copy one call's flags for `EpisodeCounter.count`, since libraries reuse their arrays."""
    return flags if tensors.is_tensor(flags) else np.asarray(flags, dtype=np.bool_).tobytes()
