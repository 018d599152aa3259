"""The report as strict JSON."""

import json

from envmeter.views.document import Document


def render(document: Document) -> str:
    return json.dumps(document.report.to_dict(), indent=2, allow_nan=False) + "\n"
