"""The forms in which the public functions take their arguments."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from envmeter.model import File

Loadable = str | os.PathLike[str] | Callable[..., Any]
"""An address such as `my_env.py:MyEnv`, or the class or function itself."""
Pairs = Mapping[str, Any] | Iterable[str] | str
"""A mapping, or strings of the form KEY=VALUE."""
Files = File | Iterable[File]
Names = str | Iterable[str]
"""A list, or one comma-separated string."""
Numbers = int | str | Iterable[int]
Actions = Loadable | Sequence[Any] | Mapping[str, Any]
