"""Seeded play that can be recorded, repeated and compared."""
