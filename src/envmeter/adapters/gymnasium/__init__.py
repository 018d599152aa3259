"""Adapters for Gymnasium's API: single environments and vectors."""
