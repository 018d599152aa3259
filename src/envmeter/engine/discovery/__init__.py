"""Discovery: builds a target once to learn its API, its step cost and what it can run on."""
