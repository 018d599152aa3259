"""The `compare` study: is B faster than A, and is that fair? It uses `throughput`'s probe."""
