"""The worker's main loop: run the probe methods that the runner asks for."""

import atexit
import faulthandler
import json
import os
import sys
from importlib import import_module
from itertools import takewhile
from typing import Any

from envmeter.adapters.openenv import destructive_tools
from envmeter.backends.child_processes import DUMP_STACKS
from envmeter.model import Case, Json, decode, decode_hint, encode
from envmeter.model.codec import hints
from envmeter.targets import EXIT_STACK
from envmeter.worker.channel import Channel
from envmeter.worker.failures import describe
from envmeter.worker.forking import Forked
from envmeter.worker.packages import NewImports
from envmeter.worker.unawaited import UnawaitedCalls

_PLAYING = ("first_reset", "first_step", "warm_up", "step", "replay")


def serve(requests: int, replies: int) -> None:
    faulthandler.enable()
    faulthandler.register(DUMP_STACKS)
    # Registered first, so it runs last: the environment's exit handlers run, and the interpreter's
    # slow teardown does not.
    atexit.register(os._exit, 0)
    own_path = list(sys.path)
    try:
        _serve_requests(requests, replies, own_path)
    except Forked as child:
        requests, replies = child.args
    else:
        return
    # Serve outside the exception handler, so that no traceback mentions its exception.
    _serve_requests(requests, replies, own_path)


def _serve_requests(requests: int, replies: int, own_path: list[str]) -> None:
    for descriptor in (requests, replies):
        os.set_inheritable(descriptor, False)
    channel, own_pid = Channel(replies), os.getpid()
    channel.send(pid=own_pid)
    with os.fdopen(requests, encoding="ascii") as lines:
        first_message = json.loads(next(lines))
        case = decode(Case, first_message["case"])
        os.environ.update(first_message["variables"])
        os.chdir(case.target.folder or ".")
        sys.path[:] = dict.fromkeys([*case.target.roots, *first_message["path"], *own_path])
        sys.dont_write_bytecode |= not case.target.writes_bytecode
        probe, imports = None, NewImports() if first_message["tell_imports"] else None
        unawaited = UnawaitedCalls()
        for request in takewhile(bool, map(json.loads, lines)):
            if "case" in request:
                case, probe = decode(Case, request["case"]), None
                continue
            try:
                module, name = request["probe"]
                kind = getattr(import_module(module), name)
                if not isinstance(probe, kind):  # An inherited method names a base class.
                    probe = kind(case, channel)
                unawaited.forget()
                reply = {"result": encode(dispatch(probe, request))}
                if channel.phase in _PLAYING:
                    unawaited.check()
            except Forked:
                channel.close()
                raise
            except BaseException as error:  # An environment may well call sys.exit.
                if os.getpid() != own_pid:
                    raise  # A forked child must never answer in the worker's place.
                reply = {"failure": encode(describe(error, channel.phase))}
            if imports:
                channel.send(imported=imports.take())
            if destructive_tools.withheld:
                channel.send(withheld_tools=sorted(destructive_tools.withheld))
                destructive_tools.withheld.clear()
            channel.send(**reply)
    EXIT_STACK.close()


def dispatch(probe: object, request: dict[str, Json]) -> Any:
    owner = import_module(request["module"]) if "module" in request else type(probe)
    method = getattr(owner, request["method"])
    kinds, arguments = hints(method), request["arguments"].items()
    return method(
        probe, **{name: decode_hint(kinds[name], value, name) for name, value in arguments}
    )
