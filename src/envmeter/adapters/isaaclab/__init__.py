"""The adapter for Isaac Lab, and its tasks as targets."""
