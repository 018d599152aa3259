"""Renders a report as text for a person, or as a file for another program."""
