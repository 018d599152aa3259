"""At this point of training, what do more rollout actors buy, and at what price?"""
