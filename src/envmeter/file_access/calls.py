"""Wraps Python's file functions, so that listeners are told of each call before it is made.

An audit hook would see the same calls. But it also runs on each `id()`, which halves the speed of
an environment that copies its state, and it does not see `os.stat`, by which code looks for a file.
Neither way sees native code or other programs.
"""

import builtins
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, update_wrapper
from importlib.machinery import SourceFileLoader
from typing import Any, Literal

Access = Literal["look", "read", "list", "write", "create", "remove"]
"""The kind of a file access. `look` asks whether a file exists, and `create` fails if it does.
`remove` deletes the name itself, whereas `write` follows a symlink."""
Listener = Callable[[Access, str], None]
"""A listener gets the access and an absolute path, and may raise to stop the call."""
_Touches = Iterator[tuple[Access, Any, int | None]]
"""What a call is about to do: the access, the path, and the descriptor of the path's folder."""

_SQLITE_PRAGMA, _SQLITE_READ = 19, 20
_SQLITE_HARMLESS = (_SQLITE_PRAGMA, _SQLITE_READ)
_STORED_PRAGMAS = ("journal_mode", "user_version", "application_id")

_listeners: list[Listener] = []


def listen(listener: Listener) -> None:
    """Tell the listener of every call, for the rest of this process and in its forks."""
    if not _listeners:
        _wrap_all()
    _listeners.append(listener)


class _Wrapped:
    """A file function that calls the listeners first.

    It is an object and not a function, so that it does not become a method where a class holds it.
    """

    def __init__(self, name: str, function: Any, touches: Callable[..., _Touches]) -> None:
        update_wrapper(self, function)
        self._name, self._function, self._touches = name, function, touches

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            touched = [
                (access, _absolute(path, folder))
                for access, path, folder in self._touches(*args, **kwargs)
                if not isinstance(path, int)
            ]
        except (OSError, TypeError, ValueError):  # The call itself will say what is wrong.
            touched = []
        for access, path in touched:
            for listener in _listeners:
                listener(access, path)
        result = self._function(*args, **kwargs)
        if touched and self._touches is _connect:
            result.set_authorizer(partial(_authorise, touched[0][1]))
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        from pkgutil import resolve_name

        return resolve_name, (self._name,)


def _open(file: Any, mode: str = "r", *_: Any, **__: Any) -> _Touches:
    if "r" in mode:
        yield "read", file, None
    if "x" in mode:
        yield "create", file, None
    elif "r" not in mode or "+" in mode:
        yield "write", file, None


def _os_open(path: Any, flags: int, mode: int = 0, *, dir_fd: int | None = None) -> _Touches:
    if flags & os.O_EXCL:
        yield "create", path, dir_fd
        return
    if not flags & (os.O_WRONLY | os.O_TRUNC):
        yield "read", path, dir_fd
    if flags & (os.O_WRONLY | os.O_RDWR | os.O_TRUNC) and not flags & os.O_DIRECTORY:
        yield "write", path, dir_fd
    elif flags & os.O_CREAT:
        yield "create", path, dir_fd


def _on_path(access: Access, path: Any = None, *_: Any, **options: Any) -> _Touches:
    yield access, "." if path is None else path, options.get("dir_fd")


def _link(src: Any, dst: Any, *_: Any, **options: Any) -> _Touches:
    yield "create", dst, options.get("dir_fd", options.get("dst_dir_fd"))


def _rename(src: Any, dst: Any, **options: Any) -> _Touches:
    yield "remove", src, options.get("src_dir_fd")
    yield "remove", dst, options.get("dst_dir_fd")
    yield "create", dst, options.get("dst_dir_fd")
    for folder, folders, files in os.walk(src):  # All that a folder holds gets a new name too.
        moved = os.path.join(dst, os.path.relpath(folder, src))
        yield from (("create", os.path.join(moved, name), None) for name in folders + files)


def _connect(database: Any, *_: Any, **__: Any) -> _Touches:
    name = os.fsdecode(database).removeprefix("file:").partition("?")[0]
    if name not in ("", ":memory:"):
        yield "read", name, None
        yield "create", name, None


def _authorise(path: str, action: int, name: Any, value: Any, database: str | None, _: Any) -> int:
    """Tell the listeners if an SQL statement writes to the database.

    SQLite calls this as it compiles a statement, and refuses the statement if a listener raises.
    """
    is_setting = action == _SQLITE_PRAGMA and value is not None and name in _STORED_PRAGMAS
    if is_setting or (database == "main" and action not in _SQLITE_HARMLESS):
        for listener in _listeners:
            listener("write", path)
    return 0


def _wrap_get_data() -> None:
    """Wrap `SourceFileLoader.get_data`, by which `pkgutil.get_data` reads without `open`."""
    loader: Any = SourceFileLoader
    get_data = loader.get_data

    def get_data_with_listeners(self: Any, path: str) -> Any:
        if not str(path).endswith((".py", ".pyc")):
            for listener in _listeners:
                listener("read", _absolute(path, None))
        return get_data(self, path)

    loader.get_data = get_data_with_listeners


_FUNCTIONS: dict[str, Callable[..., _Touches]] = {
    "io.open": _open,
    "os.open": _os_open,
    "os.stat": partial(_on_path, "look"),
    **dict.fromkeys(("os.listdir", "os.scandir"), partial(_on_path, "list")),
    "os.truncate": partial(_on_path, "write"),
    **dict.fromkeys(("os.mkdir", "os.mkfifo"), partial(_on_path, "create")),
    **dict.fromkeys(("os.link", "os.symlink"), _link),
    **dict.fromkeys(("os.remove", "os.unlink", "os.rmdir"), partial(_on_path, "remove")),
    **dict.fromkeys(("os.rename", "os.replace"), _rename),
    "_sqlite3.connect": _connect,
}


def _wrap_all() -> None:
    _wrap_get_data()
    wrapped = {}
    for name, touches in _FUNCTIONS.items():
        module, _, attribute = name.partition(".")
        with suppress(ImportError):  # Python can be built without SQLite.
            function = getattr(__import__(module), attribute)
            wrapped[id(function)] = wrapper = _Wrapped(name, function, touches)
            for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if function in abilities:
                    abilities.add(wrapper)
    for holder in _holders():
        for attribute, value in list(vars(holder).items()):
            function = value.__func__ if isinstance(value, staticmethod) else value
            if id(function) in wrapped:
                setattr(holder, attribute, wrapped[id(function)])


def _holders() -> list[Any]:
    """List the modules and classes that already hold references to the file functions.

    Some versions of pathlib and glob keep their own references.
    """
    modules = (sys.modules.get(name) for name in ("_sqlite3", "sqlite3", "sqlite3.dbapi2"))
    keepers = {"pathlib": "_NormalAccessor", "glob": "_StringGlobber"}
    classes = (getattr(sys.modules.get(module), name, None) for module, name in keepers.items())
    return [builtins, io, os, *filter(None, [*modules, *classes])]


def _absolute(path: Any, folder: int | None) -> str:
    name = os.fsdecode(path)
    if "\0" in name:
        raise ValueError("no file has such a name")
    if name.startswith("/"):
        return name
    return os.path.join(os.getcwd() if folder is None else _path_of(folder), name)


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")
