"""The `load` study: how many sessions can a server carry, and at what latency?"""
