"""The `run` command: a suite of targets and studies from one file, with budgets for CI."""
