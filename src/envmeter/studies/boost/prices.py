"""Estimates a round's cost as measured seconds times prices. Nothing is actually rented."""

import math
from dataclasses import dataclass, fields
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.options import toml_file
from envmeter.studies.boost.results import RoundCost


@dataclass(frozen=True)
class Prices:
    """Prices in dollars a second. The defaults are those of the Nitro paper, PVLDB 18(1)."""

    as_of: str = "Nitro's, of 2024"
    learner: float = 8.569e-4
    machine: float = 1.958e-4
    machine_cpus: int = 16
    serverless_actor: float = 1.67e-5

    def serverful(self, spent: RoundCost, workers: int) -> float:
        """Charge for entire machines, already running, for the length of the round."""
        machines = math.ceil(workers / self.machine_cpus)
        return (spent.sampling_s + spent.learning_s) * (self.learner + machines * self.machine)

    def serverless(self, spent: RoundCost, workers: int) -> float:
        """Charge each actor from cold start to end of sampling, and the learner throughout."""
        running_s = spent.cold_start_s + spent.sampling_s
        learner = (running_s + spent.learning_s) * self.learner
        return learner + running_s * workers * self.serverless_actor


def read_prices(path: Path) -> Prices:
    where = f"The price file {path}"
    table = toml_file.read(path, "price file")
    given = toml_file.keyed(table, (field.name for field in fields(Prices)), where)
    as_of = str(given.pop("as_of", f"those of {path.name}"))
    if not given:
        raise UsageError(f"{where} has no price. Write lines such as: learner = 8.6e-4")
    for name, value in given.items():
        if isinstance(value, str):
            raise UsageError(f"{where}: {name} takes a number, without quotes, not {value!r:.40}.")
        if name == "machine_cpus" and not (type(value) is int and value > 0):
            raise UsageError(f"{where}: {name} must be an integer above 0, not {value!r:.40}.")
        if type(value) not in (int, float) or not 0 <= value < 1e9:
            raise UsageError(f"{where}: {name} must be dollars a second, not {value!r:.40}.")
    return Prices(as_of, **given)
