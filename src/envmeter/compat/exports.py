"""Lists the studies whose results can be written as another project's files."""

from collections.abc import Callable

from envmeter.compat import compilergym_files, isaac_lab_files, nitro_files
from envmeter.model import Record, Report
from envmeter.options import Destination
from envmeter.views.spec import Export

EXPORTS: dict[str, Callable[[Record, Report, Destination], Export]] = {
    "startup": isaac_lab_files.export,
    "sensitivity": compilergym_files.export,
    "boost": nitro_files.export,
}
