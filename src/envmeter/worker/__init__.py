"""The process that holds the environment. Standard library only, from Python 3.10 on."""
