"""Gives an address to a class or function that was passed from Python."""

import os
import re
import sys
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.targets.addresses import PICKLE_SUFFIX, attribute

LONGEST = 4096


def written(what: str, value: object) -> str:
    """Return an address that was given as text or a path, after checking its length."""
    text = os.fspath(value).strip() if isinstance(value, str | os.PathLike) else ""
    if not text or len(text) > LONGEST or "\0" in text:
        raise UsageError(f"{what} must be a name of 1 to {LONGEST:,} characters.")
    return text


class AddressBook:
    """Gives addresses to code, and pickles what cannot be imported, as in a notebook."""

    def __init__(self, folder: Path, *, foreign_python: bool) -> None:
        self._folder = folder
        self._foreign_python = foreign_python

    def address(self, what: str, value: object) -> str:
        """Return the address from which a worker can load `value`. `what` names it in errors."""
        if isinstance(value, str | os.PathLike):
            return written(what, value)
        if not callable(value) and what != "actions":
            raise UsageError(
                f"{what} is a {type(value).__name__} object. Every worker builds its own, so pass "
                "an id, a class, or a function that returns a new one."
            )
        module = sys.modules.get(getattr(value, "__module__", ""))
        name = getattr(value, "__qualname__", type(value).__name__)
        file = getattr(module, "__file__", None)
        if module and file and module.__name__ != "__main__" and attribute(module, name) is value:
            return f"{module.__name__ if _importable(module.__name__) else file}:{name}"
        if self._foreign_python:
            raise UsageError(
                f"{name} cannot be imported, and a pickled copy is not safe in another "
                "interpreter. Move it to a file, and pass it as file.py:name."
            )
        return self._pickle(value, name)

    def _pickle(self, value: object, name: str) -> str:
        import cloudpickle

        module = sys.modules.get(getattr(value, "__module__", ""))
        by_value = module and module.__name__ != "__main__" and not _importable(module.__name__)
        if by_value:
            cloudpickle.register_pickle_by_value(module)
        try:
            data = cloudpickle.dumps(value)
        except Exception as error:  # Whatever `__reduce__` raises.
            raise UsageError(
                f"{name} cannot be sent to a worker: {error}. Create such things inside it, "
                "or move it to a file and pass it as file.py:name."
            ) from None
        finally:
            if by_value:
                cloudpickle.unregister_pickle_by_value(module)
        stem = re.sub(r"\W", "", name.rpartition(".")[2])[:100]
        file = self._folder / os.urandom(4).hex() / f"{stem}{PICKLE_SUFFIX}"
        file.parent.mkdir()
        file.write_bytes(data)
        return str(file)


def display(address: str) -> str:
    """Return an address for display: a pickle's name only, since its file is gone after the run."""
    return Path(address).stem if address.endswith(PICKLE_SUFFIX) else address


def _importable(module: str) -> bool:
    """Return whether a new process with our path finds a module. `sys.modules` cannot tell."""
    top = module.partition(".")[0]
    return any(finder.find_spec(top, None) for finder in sys.meta_path)
