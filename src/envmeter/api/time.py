"""The studies of where time goes."""

from envmeter.api.perform import exported, perform
from envmeter.api.types import Files, Names, Numbers
from envmeter.model.record import Record
from envmeter.model.report import Finding, Report
from envmeter.model.text_file import File
from envmeter.studies import options
from envmeter.studies.addresses import Address
from envmeter.studies.options import Arguments
from envmeter.studies.startup import isaac_lab
from envmeter.views import files, speedscope


def startup(
    target: Address,
    *,
    rounds: int = 5,
    envs: Numbers = None,
    top_n: int | None = None,
    whitelist: File | None = None,
    package: Names = None,
    config: Address | None = None,
    launch: Address | None = None,
    isaac_format: str | None = None,
    output_path: File | None = None,
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Time each phase before the first step, and name its slowest functions and imports.

    There is a first run, then `rounds` more, then one under a profiler. `isaac_format` also writes
    the files of Isaac Lab's start-up benchmark, into the folder `output_path`.
    """
    given = dict(locals())
    if isaac_format is None and output_path is None:
        return perform("startup", given)
    kind = isaac_lab.FORMATS[
        options.choice("isaac_format", isaac_format or "omniperf", isaac_lab.FORMATS)
    ]
    folder = files.check_folder(output_path or ".")

    def export(report: Report, record: Record) -> list[Finding]:
        box = f"\n{isaac_lab.summary(report)}" if kind == "summary" else ""
        return exported("Isaac Lab's format", isaac_lab.files(report, kind, folder), box)

    return perform("startup", given, export)


def profile(
    target: Address,
    *,
    native: bool = False,
    backend: str | None = None,
    envs: int | None = None,
    rounds: int = 3,
    duration: float = 1.0,
    top_n: int | None = None,
    episode: Address | None = None,
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Split a step's time by layer, name the hot functions, and write a flame graph.

    The flame graph is saved beside the record, and to any output named `*.speedscope.json`.
    `native` adds C frames, through py-spy.
    """
    return perform("profile", locals(), _flame_graph)


def _flame_graph(report: Report, record: Record) -> list[Finding]:
    if record.path is None or not report.tables.get("stacks"):
        return []
    file = record.path.with_suffix(speedscope.SUFFIX)
    return exported("A flame graph for speedscope", {file: speedscope.render(report)})
