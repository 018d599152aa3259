"""The small policies that a search tries, on NumPy alone."""
