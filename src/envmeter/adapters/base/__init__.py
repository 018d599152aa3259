"""What every adapter is built from: the protocol, random actions, and helpers for wrappers."""
