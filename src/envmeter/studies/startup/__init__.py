"""The `startup` study: where does the time before the first step go?"""
