"""The timing engine: times cases in fresh processes, interleaved, round after round."""
