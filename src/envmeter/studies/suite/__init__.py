"""Many targets and studies from one file, with budgets that fail CI."""
