"""Copied as `sitecustomize.py`: starts the hook, and then runs the `sitecustomize` that it hides.

Any Python may load this file, so it uses no recent syntax.
"""

import os
import sys


def _start() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120
    try:
        __import__("_envmeter_hook.classes").classes.install()
    except Exception as error:
        try:
            with open(os.path.join(folder, "faults"), "a") as file:  # noqa: PTH118, PTH123
                file.write("it could not start in Python " + sys.version[:6] + ": ")
                file.write(repr(error) + "\n")
        except OSError:
            pass
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize":
    _start()
