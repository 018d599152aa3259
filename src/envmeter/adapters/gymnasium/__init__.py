"""Gymnasium's API: single environments, vectors, and the checks that only it has."""
