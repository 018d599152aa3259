"""Finds the lines that a step's time goes to, and the line behind a change of speed."""
