"""Which of a table's metrics a person sees, and under what headings. Files get them all."""

from typing import NamedTuple


class Column(NamedTuple):
    metric: str
    heading: str
    margin: bool = False
    unless_like: str | None = None
    """It is left out where it would only repeat this other metric."""


# From the most important: a narrow terminal loses columns from the right.
COLUMNS = {
    "rates": [
        Column("steps_per_s", "steps/s", margin=True),
        Column("speedup", "speedup", margin=True),
        Column("frames_per_s", "frames/s", unless_like="steps_per_s"),
        Column("agent_steps_per_s", "agent steps/s", unless_like="steps_per_s"),
        Column("policy_share", "policy"),
        Column("episodes_per_s", "episodes/s"),
        Column("step_p50_ms", "p50 ms"),
        Column("cores_busy", "cores"),
        Column("memory_mb", "MB"),
        Column("step_p99_ms", "p99 ms"),
        Column("reset_ms", "reset ms"),
    ],
    "comparison": [
        Column("ratio", "speed, new/base", margin=True),
        Column("difference", "new - base", margin=True),
        Column("base_value", "base"),
        Column("new_value", "new"),
    ],
    "phases": [
        Column("wall_ms", "ms", margin=True),
        Column("first_run_ms", "first run, ms"),
        Column("memory_mb", "MB added"),
    ],
    "scaling": [
        Column("fixed_ms", "fixed, ms", True),
        Column("per_env_ms", "ms an environment", True),
    ],
    "sub_timings": [Column("wall_ms", "ms", margin=True)],
    "functions": [
        Column("own_ms", "own ms"),
        Column("cumulative_ms", "with calls"),
        Column("calls", "calls"),
    ],
    "imports": [Column("own_ms", "own ms"), Column("cumulative_ms", "with its imports")],
    "actions": [
        Column("effect", "effect", margin=True),
        Column("reward", "reward", margin=True),
        Column("step_ms", "ms"),
        Column("non_zero", "non-zero"),
        Column("trials", "trials"),
        Column("ended", "ended"),
        Column("reward_median", "median"),
        Column("reward_max", "max"),
        Column("reward_sd", "SD"),
    ],
    "tasks": [
        Column("reward", "return", margin=True),
        Column("reward_sd", "SD"),
        Column("reward_median", "median"),
        Column("reward_min", "min"),
        Column("reward_max", "max"),
        Column("trial_ms", "ms"),
        Column("trials", "trials"),
        Column("ended", "ended"),
    ],
    "gains": [
        Column("gain_over_base", "over base", margin=True),
        Column("gain", "gain", margin=True),
        Column("reward_before", "from"),
        Column("samples", "samples"),
        Column("seconds", "s"),
        Column("cost_serverful", "$"),
        Column("gain_per_second", "gain/s"),
        Column("updates", "updates"),
        Column("cost_serverless", "$ serverless"),
    ],
    "controls": [
        Column("gain_from_updates", "over base, from more updates", margin=True),
        Column("gain_from_data", "from more data", margin=True),
        Column("updates", "updates"),
    ],
    "signals": [Column("curvature_ratio", "curvature ratio"), Column("noise_scale", "noise scale")],
    "predictors": [
        Column("rank_correlation", "rank correlation with the gain"),
        Column("p_value", "p"),
        Column("checkpoints", "checkpoints"),
    ],
    "budgets": [Column("measured", "measured", margin=True), Column("limit", "limit")],
    "history": [Column("value", "value", margin=True)],
    "layers": [Column("own_us", "µs a step", margin=True), Column("share", "share")],
}
