"""The `bisect` study: which commit changed the speed, the behaviour or the start-up time?"""
