"""Ways around a known cause of nondeterminism, under which the other checks can still run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Allowances:
    has_one_hash_seed: bool = False
    seeds_every_reset: bool = False
    ignored: tuple[str, ...] = ()
    """Fields of the observation, beside those of `--ignore`."""
