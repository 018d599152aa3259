"""From a target's address to its source, and from a live object to its adapter."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from envmeter.adapters.base.protocol import Adapter
from envmeter.adapters.catalog import APIS, SCHEMES, entry
from envmeter.errors import UsageError, suggest
from envmeter.model.case import Target
from envmeter.targets import addresses
from envmeter.targets.gym_ids import RegisteredId
from envmeter.targets.source import Factory, Source


def resolve(target: Target) -> Source:
    address, args = target.address, target.args
    scheme, _, task = address.partition(":")
    if task and scheme.lower() in SCHEMES:
        try:
            source: Source = entry(SCHEMES[scheme.lower()])(address, args)
        except ModuleNotFoundError as error:
            raise addresses.missing(error) from None
        return source
    if address.endswith(addresses.PICKLE_SUFFIX):
        return Factory(addresses.load(address, "the target"), args, setup="")

    place, _, name = address.rpartition(":")
    if not place:
        return RegisteredId(name, args, None)
    module = addresses.import_place(place)
    found = addresses.attribute(module, name)
    if found is None:
        source = RegisteredId(name, args, module)
    elif callable(found):
        source = Factory(found, args, f"from {module.__name__} import {name.partition('.')[0]}")
        source.name = name
    else:
        raise UsageError(
            f"{address} is a {type(found).__name__} object. Every worker builds its own "
            "environment, so name a class, or a function that returns a new one."
        )
    if place.endswith(".py"):
        source.setup = _path_setup(module) + source.setup
    return source


def detect(env: Any) -> str:
    """The name of the first adapter that accepts the object."""
    for name, api in APIS.items():
        if (api.library is None or api.library in sys.modules) and entry(api.adapter).accepts(env):
            return name
    raise unknown_api(env)


def unknown_api(env: Any) -> UsageError:
    looked_for = "; ".join(api.looked_for for api in APIS.values() if api.looked_for)
    return UsageError(
        f"The target made a {type(env).__name__}, which has no API that envmeter knows. "
        f"It looked for: {looked_for}. For any other object with reset and step, give a script "
        "with --episode or a list with --actions; or bring an adapter with --adapter."
    )


def adapt(env: Any, name: str | None) -> Adapter:
    """Wrap a live object in the adapter with this name or address, or in the one detected."""
    name = name or detect(env)
    if name in APIS:
        kind = entry(APIS[name].adapter)
    elif ":" in name or name.endswith(addresses.PICKLE_SUFFIX):
        kind = addresses.subclass(name, Adapter, "--adapter")
    else:
        raise UsageError(f"There is no adapter {name!r}.{suggest(name, APIS)}")
    adapter: Adapter = kind(env)
    return adapter


def _path_setup(module: ModuleType) -> str:
    root = addresses.import_root(module)
    return "" if root == Path.cwd() else f"import sys; sys.path.insert(0, {str(root)!r}); "
