"""The `watch` study: in the user's own training run, is the environment the limit?"""
