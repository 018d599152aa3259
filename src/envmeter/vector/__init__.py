"""`SharedVectorEnv` and `SharedVecEnv`: vectors with many environments in each worker process.

This package imports nothing else of envmeter, so a training run loads no measuring code.
"""
