"""Searches for a small policy that plays well, on all usable cores."""
