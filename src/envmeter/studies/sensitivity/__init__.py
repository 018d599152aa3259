"""Which actions and which tasks move the reward?"""
