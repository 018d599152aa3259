"""Is the data right: seeds, isolation, leaks?"""
