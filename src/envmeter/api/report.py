"""`envmeter.report`: makes the report of saved records again."""

from pathlib import Path

from envmeter.api import saving
from envmeter.api.result import Report
from envmeter.api.types import File, Files
from envmeter.engine import reports
from envmeter.errors import UsageError
from envmeter.model import store
from envmeter.studies.history.options import Options
from envmeter.studies.history.plan import gather
from envmeter.views import files


def report(
    record: File,
    *more: File,
    output: Files | None = None,
    output_dir: File | None = None,
    isaac_format: str | None = None,
) -> Report:
    """Make the report of a saved run again. Nothing is measured, and no code in it is run.

    Several records become the `parts` of one report, with the history of each target among them.
    `output_dir` gets the files that a study writes for Isaac Lab, CompilerGym or Nitro.
    """
    output_options = {"output": output, "output_dir": output_dir, "isaac_format": isaac_format}
    options = Options.parse({"records": (record, *more), **output_options})
    paths = list(dict.fromkeys(map(Path, options.records)))
    outputs, saved = files.check(options.output, keep=paths), list(map(store.read, paths))
    combined = gather(saved) if len(saved) > 1 else saved[0]
    try:
        result, _ = reports.from_record(combined)
    except UsageError:
        for saved_record in saved:  # Go one by one, so that an error names the damaged record.
            reports.from_record(saved_record)
        raise
    if destination := saving.checked(options.destination):
        with reports.failures_explained(combined):
            exports = list(saving.exports(result, combined, destination))
        if not exports:
            raise UsageError(
                "Only the results of startup, sensitivity and boost have files for another tool, "
                "and there are none here. Use -o for the report's own files."
            )
        result = reports.with_findings(result, list(map(saving.write, exports)))
    return saving.save(result, combined, outputs)
