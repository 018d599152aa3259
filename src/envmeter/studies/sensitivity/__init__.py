"""The `sensitivity` study: which actions and which tasks move the reward?"""
