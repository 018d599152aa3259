"""Small real environments that the README and the tests use."""
