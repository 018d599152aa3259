"""Trainers: the training libraries that `boost` can drive."""
