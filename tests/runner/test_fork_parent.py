from pathlib import Path
from unittest.mock import Mock

import pytest

from envmeter.model import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.fork_parent import ForkParent


def test_a_hung_parent_is_waited_for_once():
    worker = Mock(
        **{"call.side_effect": [None, WorkerFailed(Failure("timeout", "no sign of life"))]}
    )
    parent = ForkParent(worker, Path())
    for _ in range(3):
        with pytest.raises(WorkerFailed, match="no sign of life"):
            parent.fork({}, 0, 1, 2)
    parent.close()
    assert worker.call.call_count == 2  # One to listen, and one to fork.
