"""Tasks: the seeds or named starts that users list, and that environments offer."""
