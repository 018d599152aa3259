"""A first look at a target, which the studies size themselves by."""
