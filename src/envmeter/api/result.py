"""What the public functions return, and what they raise on Ctrl-C."""

from dataclasses import replace

from envmeter.engine import registry
from envmeter.model import report as model
from envmeter.views import terminal
from envmeter.views.document import Document
from envmeter.views.html import page


class Report(model.Report):
    """The result of a study. It shows itself as text, or in a notebook as a page."""

    def __repr__(self) -> str:
        return terminal.as_text(Document(self, registry.view))

    def _repr_html_(self) -> str:
        return page.fragment(Document(self, registry.view))


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a study. `report` holds what was measured until then."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def public(report: model.Report) -> Report:
    return replace(Report(**vars(report)), parts=[public(part) for part in report.parts])
