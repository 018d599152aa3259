"""The `check` study: is the data right (seeds, isolation, leaks)?"""
