"""The `boost` study: what do more rollout actors gain at a checkpoint, and at what cost?"""
