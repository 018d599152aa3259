"""The public functions, with the same names and options as the commands."""
