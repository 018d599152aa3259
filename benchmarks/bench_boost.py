"""What does `boost` find, what does it cost to run, and what does Ray cost?"""

import common
from common import ENVMETER, LOOPBACK_ONLY, heading, ratio, row, value

import envmeter
from envmeter.model import store
from envmeter.model.figures import with_margin


def sweeps():
    """Default sweeps. Targets: CartPole in 3 minutes, with a gain; an own cost under 15%.

    Own cost is all of the command's time that is not sampling, learning, evaluating or the signals:
    so it includes importing PyTorch, starting the samplers, and restoring checkpoints.
    """
    heading("Environment", "Seconds", "Own cost", "2x8 over 1x1 at rounds 2, 5, 10 and 20")
    for target in ("CartPole-v1", "Hopper-v5"):
        seconds = common.seconds_of([*ENVMETER, "boost", target, "-o", "run.jsonl"])
        report = envmeter.report("run.jsonl")
        gains = [r.metrics["gain_over_base"] for r in report.tables["gains"] if r.case["envs"] == 8]
        own = 1 - _working_seconds(store.read(report.record)) / seconds
        row(target, f"{seconds:.0f}", f"{own:.1%}", ", ".join(map(with_margin, gains)))


def _working_seconds(record):
    gains = [each.data for each in record.of("gain")]
    rounds = [each["spent"] for each in gains if each["spent"]]
    return (
        sum(each["sampling_s"] + each["learning_s"] for each in rounds)
        + sum(each["returns"]["seconds"] for each in gains)
        + sum(each.data["seconds"] for each in record.of("signals"))
        + record.of("checkpoints")[0].data["baseline"]["seconds"]
    )


def ray():
    """Two workers on Ant-v5, on a local Ray, over 20 rounds. Target: 0.9 of `processes`."""
    options = ["--backend", "ray,processes", "--workers", "2", "--rounds", "20", "-o", "run.jsonl"]
    common.seconds_of([*LOOPBACK_ONLY, *ENVMETER, "throughput", "Ant-v5", *options])
    report = envmeter.report("run.jsonl")
    rates = {"processes": [], "ray": []}
    for each in store.read(report.record).of("timing"):
        rates.get(each.case.backend, []).append(each.data["steps"] / each.data["seconds"])
    heading("`processes`, steps/s", "`ray` over that")
    row(
        with_margin(value(report, "rates", "steps_per_s", backend="processes")),
        ratio(*rates.values()),
    )


if __name__ == "__main__":
    common.main(sweeps, ray)
