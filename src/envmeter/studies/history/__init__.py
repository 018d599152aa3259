"""The `report` command on several saved records: their history. Nothing is measured."""
