"""Compares the work and data of ports, such as EnvPool's version of a task, with the loop's."""

from dataclasses import replace

from envmeter.backends.registry import implementation
from envmeter.engine.equivalence import findings as words
from envmeter.engine.equivalence.results import PROBE, Comparison
from envmeter.engine.timing.series import Series
from envmeter.model import Finding, Record, decode


class Ports:
    """The recorded comparisons between the loop and other implementations of the environment."""

    def __init__(self, record: Record) -> None:
        self._data = {
            implementation(trial.case.backend): decode(Comparison, trial.data)
            if trial.data
            else None
            for trial in record.of(PROBE)
        }

    def differences(self, series: Series, base: Series | None) -> list[str]:
        """List how a case's work and data differ from those of the baseline."""
        if base is None or not series.backend.may_differ():
            return []
        data = self._data.get(implementation(series.case.backend))
        in_data = data.differences[:3] if data else []
        return series.differences_from(base) + list(map(words.evidence, in_data))

    def qualified(self, advice: Finding) -> Finding:
        """Add to advice for another implementation whether its data matches the loop's."""
        name = advice.case and implementation(advice.case["backend"])
        if not name or name not in self._data:
            return advice
        if (data := self._data[name]) and not words.doubt(data):
            note = f"Its data is {data.verdict} to the loop's."
        else:
            note = f"Its data may not be the loop's: `diff` with `--new-backend {name}` tells."
        prose, newline, code = advice.message.partition("\n")
        return replace(advice, message=f"{prose} {note}{newline}{code}")
