"""How well does the search play, and how long does it take?"""

import time
from statistics import median

import common
from common import heading, row, value

import envmeter

SOLVED = {"CartPole-v1": 475, "Acrobot-v1": -100, "MountainCar-v0": -110, "Pendulum-v1": -200}
SEEDS = 10


def classic():
    """Default runs. Target: under 20 s, and the first three solved 9 times in 10."""
    heading("Environment", "Solved at", "Solved", "Median return", "Median, s")
    for target, solved in SOLVED.items():
        returns, seconds = [], []
        for seed in range(SEEDS):
            start = time.perf_counter()
            report = envmeter.reward(target, seed=100 * seed)
            seconds.append(time.perf_counter() - start)
            returns.append(value(report, "strategies", "return", strategy="searched").value)
        count = f"{sum(total >= solved for total in returns)} of {SEEDS}"
        row(target, solved, count, f"{median(returns):.0f}", f"{median(seconds):.0f}")


if __name__ == "__main__":
    common.main(classic)
