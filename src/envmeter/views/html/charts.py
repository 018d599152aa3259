"""The pieces that studies build their charts from: estimates by name, and curves."""

import math
from collections.abc import Sequence

from envmeter.model import Json, Metric, Row, figures
from envmeter.views.html.drawing import BLUE, GREEN, GREY, ORANGE, RED, Chart
from envmeter.views.text import one_line

Value = dict[str, Json]
Spec = dict[str, Json]
"""A piece of a Vega-Lite specification, such as an axis or a layer."""
# Two samples can give an interval a hundred times the value, which would flatten all the rest.
_WIDEST = 3.0
MOST_NAMES = 40
LOG_SCALE = {"scale": {"type": "log", "nice": False, "padding": 12}}
_BY_LABEL = {"raises": GREEN, "faster": GREEN, "lowers": RED, "slower": RED, "changed": ORANGE}


def rows_with(rows: list[Row], metric: str) -> list[Row]:
    """Return the rows that have a finite value of this metric."""
    pairs = ((row, row.metrics[metric].value) for row in rows if metric in row.metrics)
    return [row for row, value in pairs if value is not None and math.isfinite(value)]


def colour_of(row: Row) -> str:
    return next((_BY_LABEL[label] for label in row.labels if label in _BY_LABEL), GREY)


def first_and_last(rows: list[Row]) -> tuple[list[Row], str]:
    """Cut a long ranking to its top and bottom. Also return a note that says so."""
    half = MOST_NAMES // 2
    if len(rows) <= MOST_NAMES:
        return rows, ""
    return rows[:half] + rows[-half:], f" The first and last {half} of {len(rows):,}."


def log_axis(title: str, values: list[Value]) -> Spec:
    ticks = sorted({value["x"] for value in values})
    axis = {"values": ticks, "format": ",d", "labelOverlap": True}
    return {"title": title, "axis": axis, **LOG_SCALE}


def point(name: object, metric: Metric, *, about: str = "", **more: Json) -> Value:
    """Make a chart point. Its tooltip has the full interval, even where its line is clipped."""
    centre, low, high = metric.value or 0.0, metric.low, metric.high
    unit = "" if metric.unit in ("reward", "x", "share") else metric.unit
    show = figures.percent if metric.unit == "share" else figures.number
    tip = f"{name}{about}: {show(centre)} {unit}".rstrip()
    if low is None or high is None:
        low = high = centre
    elif low != high:
        tip += f", 95% interval {show(low)} to {show(high)}"
    if centre > 0 and not metric.unit.startswith("reward"):
        low, high = max(low, centre / _WIDEST), min(high, centre * _WIDEST)
    fields = {"name": one_line(name), "value": centre, "low": low, "high": high, "colour": BLUE}
    return fields | {"tip": one_line(tip)} | more


def quantity(field: str, **more: Json) -> Spec:
    return {"field": field, "type": "quantitative", **more}


def reference(channel: str, at: float) -> Spec:
    """Make a dashed reference line across the whole chart."""
    other_channel = "y" if channel == "x" else "x"
    return {
        "data": {"values": [{"at": at}]},
        "mark": {"type": "rule", "strokeDash": [4, 3], "color": GREY, "aria": False},
        "encoding": {channel: quantity("at"), other_channel: None, "color": None},
    }


def by_name(
    caption: str, values: list[Value], axis: Spec, *, bars: bool = False, under: Sequence[Spec] = ()
) -> Chart:
    """Chart one row per name, with a bar or a dot and its interval. A bar begins at `start`."""
    colour = {"field": "colour", "type": "nominal", "scale": None}
    start = {"x2": {"field": "start"}} if bars else {}
    estimate: Spec = {
        "mark": {"type": "bar", "height": 11} if bars else "point",
        "encoding": {"x": quantity("value", **axis), "color": colour, **start},
    }
    interval: Spec = {
        "mark": {"type": "rule", "strokeWidth": 1.5, "color": "currentColor"},
        "encoding": {"x": quantity("low", **axis), "x2": {"field": "high"}},
    }
    names = {"y": {"field": "name", "type": "nominal", "title": None, "sort": None}}
    layers = [*under, estimate, interval] if bars else [*under, interval, estimate]
    values = [{"start": 0} | value for value in values]
    return Chart(caption, values, layers, names, len({value["name"] for value in values}))


def curves(
    caption: str, values: list[Value], x: Spec, y: Spec, under: Sequence[Spec] = ()
) -> Chart:
    """Chart one curve per name, through the values at `x`."""
    order = list(dict.fromkeys(value["name"] for value in values))
    colour = {"field": "name", "type": "nominal", "scale": {"domain": order}}
    layers: list[Spec] = [
        {"mark": {"type": "line", "strokeWidth": 1.5, "aria": False}},
        {"mark": "rule", "encoding": {"y": quantity("low", **y), "y2": {"field": "high"}}},
        {"mark": "point"},
    ]
    shared = {"x": quantity("x", **x), "y": quantity("value", **y)}
    return Chart(caption, values, [*under, *layers], shared | {"color": colour})
