"""Sees which files a worker's Python code touches: to list them, and to keep it from harm."""
