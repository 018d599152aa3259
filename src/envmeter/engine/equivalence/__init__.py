"""Tells whether two sides give the same data: from equal seeds, or else in distribution."""
