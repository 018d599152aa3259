"""Declares each study's options once, and validates what users give against them."""

from envmeter.options.model import BaseOptions, Destination, Option, option
from envmeter.options.shared import (
    PLAYERS,
    RAY_ADDRESS,
    RESUME,
    JobOptions,
    PlayOptions,
    TargetOptions,
)
from envmeter.options.validation import Syntax, base_type, choice, flag, items, syntax_of, validate
