"""The `profile` study: where does a step's time go?"""
