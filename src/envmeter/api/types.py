"""The forms in which the public functions take their options."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from envmeter.model.text_file import File
from envmeter.studies.addresses import Address
from envmeter.studies.options import Arguments

Files = File | Iterable[File] | None
Names = str | Iterable[str] | None
"""A list, or one text with commas."""
Numbers = int | str | Iterable[int] | None
Actions = Address | Sequence[Any] | Mapping[str, Any] | None

__all__ = ["Actions", "Address", "Arguments", "File", "Files", "Names", "Numbers"]
