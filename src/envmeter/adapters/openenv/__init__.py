"""Adapters for OpenEnv's API, in process and on a server."""
