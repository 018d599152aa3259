"""Declares each study's options once, and validates what users give against them."""
