"""The report as strict JSON."""

import json

from envmeter.model.report import Report


def render(report: Report) -> str:
    return json.dumps(report.to_dict(), indent=2, allow_nan=False) + "\n"
