"""Is B really faster than A, and is that a fair comparison? It uses the probe of `throughput`."""
