"""Connects a study to the Ray cluster that the user named."""

from collections.abc import Iterator
from contextlib import contextmanager

from envmeter.engine import nodes
from envmeter.engine.context import Context
from envmeter.model import Case, Failure
from envmeter.runner.ray.host import RayHost
from envmeter.runner.ray.node_actor import Node


@contextmanager
def open_cluster(context: Context, address: str | None, subject: Case) -> Iterator[RayHost | None]:
    """Yield the host for the cluster at that address, not yet connected, or None without one."""
    if address is None:
        yield None
        return

    def on_node(node: Node, failure: Failure | None) -> None:
        context.add(nodes.PROBE, subject, failure or node.machine, nodes=(node.name,))

    context.progress.stage("looking for Ray")
    yield (cluster := RayHost(context.host, address, subject, on_node))
    cluster.close()  # After an error, the local host ends the gateway, and Ray ends its actors.
