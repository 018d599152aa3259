"""Adapters for the libraries whose observations and actions are text."""
