"""The `grader` study: can the reward be had without solving the task?"""
