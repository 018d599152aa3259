"""The public functions, one in each file, with the same names and options as the commands."""
