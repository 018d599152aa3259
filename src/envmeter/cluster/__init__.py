"""Workers on a Ray cluster.

    client (in the parent) -> gateway (a worker: Ray's driver) -> seat (an actor) -> worker

A seat launches the same worker as a local run does, with the same probes, time-outs and evidence.
"""
