"""Runs the command line as `python -m envmeter`."""

from envmeter.cli import main

main()
