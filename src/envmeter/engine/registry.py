"""The list of studies, and the only way to reach one by its name."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from envmeter.engine.commands import SUMMARIES
from envmeter.model import Record
from envmeter.options import BaseOptions, TargetOptions

if TYPE_CHECKING:
    from envmeter.engine.analysis import Analysis
    from envmeter.engine.context import Context
    from envmeter.views.spec import View

_FOLDERS = {"run": "suite", "report": "history"}
STUDIES = {study: _FOLDERS.get(study, study) for study in SUMMARIES}
"""Each command's folder in `studies/`."""


def options_model(study: str) -> type[BaseOptions]:
    model: type[BaseOptions] = _module(study, "options").Options
    return model


def target_studies() -> dict[str, type[TargetOptions]]:
    """Return the options models of the studies that measure a target, and so can be parts."""
    models = {study: options_model(study) for study in STUDIES}
    return {study: model for study, model in models.items() if issubclass(model, TargetOptions)}


def run(study: str, context: "Context", options: BaseOptions) -> None:
    _module(study, "plan").run(context, options)


def analyse(record: Record) -> "Analysis":
    analysis: Analysis = _module(record.header.study, "analysis").analyse(record)
    return analysis


def view(study: str) -> "View | None":
    return _module(study, "view").VIEW if study in STUDIES else None


def _module(study: str, name: str) -> ModuleType:
    """Import a study's module on demand, so that help and reports load only what they use."""
    return import_module(f"envmeter.studies.{STUDIES[study]}.{name}")
