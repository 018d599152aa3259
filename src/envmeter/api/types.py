"""The forms in which the public functions take their options."""

import os
from collections.abc import Iterable

from envmeter.studies.addresses import Address
from envmeter.studies.options import Arguments

File = str | os.PathLike[str]
Files = File | Iterable[File] | None
Names = str | Iterable[str] | None
"""A list, or one text with commas."""
Numbers = int | str | Iterable[int] | None

__all__ = ["Address", "Arguments", "File", "Files", "Names", "Numbers"]
