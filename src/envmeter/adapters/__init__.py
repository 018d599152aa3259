"""Adapters, one per environment API. Each needs only the standard library and what it adapts."""
