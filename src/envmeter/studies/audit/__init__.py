"""Several studies of one target within a time budget, and a short verdict."""
