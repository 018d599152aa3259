"""The data types of all layers: case, trial, record and report, and how they are stored."""

from envmeter.model.case import BackendSetup, Case, Dataset, Model, Play, PoolSetup, Target
from envmeter.model.codec import Given, Json, Printed, decode, decode_hint, encode
from envmeter.model.codes import Code
from envmeter.model.machine import LOCAL_RAY, MEGABYTE, QUOTA, Machine, Usage
from envmeter.model.paths import File, expanded, scratch
from envmeter.model.record import Header, Record
from envmeter.model.report import Finding, Metric, Report, Row, Severity
from envmeter.model.trial import Failure, Status, Trial
from envmeter.model.work import Work
