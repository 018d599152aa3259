"""Several saved records in one report. Nothing is measured."""
