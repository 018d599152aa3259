"""Runs workers on a Ray cluster.

    RayHost (in the parent) -> Gateway (a worker: Ray's driver) -> NodeActor -> worker

An actor launches the same worker as a local run does, with the same probes, time-outs and evidence.
"""
