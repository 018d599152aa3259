"""The `diff` study: do two sides give the same data?"""
