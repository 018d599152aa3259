"""One file a training library."""
