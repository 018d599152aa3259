"""The data types of all layers: case, trial, record and report, and how they are stored."""

from envmeter.model.case import BackendSetup, Case, Play, PoolSetup, Target
from envmeter.model.codec import Json, decode, encode
from envmeter.model.codes import Code
from envmeter.model.machine import Machine
from envmeter.model.record import Header, Record
from envmeter.model.report import Finding, Metric, Report, Row, Severity
from envmeter.model.trial import Failure, Status, Trial
from envmeter.model.work import Work

__all__ = [
    "BackendSetup", "Case", "Code", "Failure", "Finding", "Header", "Json", "Machine", "Metric",
    "Play", "PoolSetup", "Record", "Report", "Row", "Severity", "Status", "Target", "Trial", "Work",
    "decode", "encode",
]  # fmt: skip
