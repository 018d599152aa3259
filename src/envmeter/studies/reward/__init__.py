"""`reward`: what would an agent learn from this reward?"""
