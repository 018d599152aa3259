"""The `audit` study: several studies of one target within a time budget, and a verdict."""
