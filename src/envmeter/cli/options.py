"""The options that several commands share. The functions in `envmeter.api` check their values."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from click import Path, option

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = Path(readable=False)


def group(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


def number(*names: str, help: str) -> Decorator:
    return option(*names, type=int, metavar="N", help=help)


def pairs(name: str, help: str) -> Decorator:
    return option(name, multiple=True, metavar="KEY=VALUE", help=help)


output = group(
    option(
        "-o",
        "--output",
        multiple=True,
        type=FILE,
        metavar="FILE",
        help="Also write FILE: .jsonl (the record), .json, .csv, .md or .html. Repeatable.",
    ),
    option("--json", "as_json", is_flag=True, help="Print the report as JSON, and nothing else."),
)

common = group(
    pairs("--env-arg", "Pass to the environment; JSON if it parses, else text. Repeatable."),
    option(
        "--python", type=FILE, help="Run the workers on this interpreter; it needs no envmeter."
    ),
    option("--adapter", metavar="ADDRESS", help="Use this adapter, and not the one detected."),
    number("--seed", help="The first seed.  [default: 0]"),
    option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="The longest that one phase or call may stay silent.  [default: 60]",
    ),
    output,
)

actions = option("--actions", metavar="ADDRESS", help="Your own list or dict of typed actions.")
episode = option("--episode", metavar="ADDRESS", help="f(env, index) plays one whole episode.")
ray_address = option(
    "--ray-address", metavar="ADDRESS", help="Run on Ray: HOST:PORT, auto, or local to start one."
)
resume = option("--resume", is_flag=True, help="Continue the last run with these options.")

timing = group(
    option(
        "--backend",
        metavar="LIST",
        help="loop, sync, async, native, envpool, envpool-async, threads, processes, ray, sessions",
    ),
    option("--workers", metavar="LIST", help="Counts of threads, processes, actors or sessions."),
    option("--envs", metavar="LIST", help="Sizes of a vector, or environments in each worker."),
    number("--batch-size", help="Environments in a batch of envpool-async.  [default: a third]"),
    number("--pool-threads", help="EnvPool's thread count."),
    number("--pool-affinity", help="Pin EnvPool's threads to the cores from this one on."),
    number("--rounds", help="Fresh processes for each case; the intervals come from these."),
    option("--duration", type=float, metavar="SECONDS", help="Measured time per case and round."),
    number("--steps", help="Take this many steps per case and round instead."),
    number("--episodes", help="Play this many episodes per case and round instead."),
    episode,
    option("--policy", metavar="ADDRESS", help="f(observation) returns the action or the batch."),
    option(
        "--policy-ms", type=float, metavar="MS", help="Simulate a model: sleep before each batch."
    ),
    ray_address,
)
