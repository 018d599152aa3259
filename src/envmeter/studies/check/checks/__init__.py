"""The checks, one file for each or for a few that share their evidence. `catalog.py` lists them."""
