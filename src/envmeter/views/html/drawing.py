"""Draws a chart as SVG, through Vega-Lite."""

import re
from dataclasses import dataclass, field

from envmeter.model import Json, encode

# Charts are narrow, so that they stay legible on a phone; a wide screen shows two side by side.
WIDTH = 430
ROW_HEIGHT = 17
COLOURS = ["#3b82c4", "#e08a1e", "#2f9e6e", "#d1495b", "#8e6cc9", "#20a4b5", "#b08a5a", "#c863a8"]
BLUE, ORANGE, GREEN, RED = COLOURS[:4]
GREY = "#8b929c"

_TIP = "tip:"
_MARK = re.compile(rf'<(path|line)([^>]*? aria-label=")(?:{_TIP})([^"]*)("[^>]*)/>')
_LEGEND_LABELS = {"labelFontSize": 11, "labelLimit": 115}
_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "background": None,
    "view": {"stroke": None},
    "range": {"category": COLOURS},
    "axis": {"labelFontSize": 11, "titleFontSize": 11, "titleFontWeight": "normal"},
    "axisQuantitative": {"tickCount": 5},
    "axisDiscrete": {"labelLimit": 150, "ticks": False, "domain": False, "labelPadding": 6},
    "legend": {"orient": "bottom", "title": None, "columns": 3, **_LEGEND_LABELS},
    "point": {"filled": True, "size": 55, "opacity": 1},
}


@dataclass(frozen=True)
class Chart:
    caption: str
    values: list[dict[str, Json]]
    """The data points. Each has a `tip`, which is the text of its tooltip."""
    layers: list[dict[str, Json]]
    shared: dict[str, Json] = field(default_factory=dict)
    """The encodings of all layers."""
    rows: int | None = None
    """The number of rows, in a chart with one row per name."""


def svg(chart: Chart) -> str:
    import vl_convert

    values = [{**point, "tip": _TIP + point["tip"]} for point in chart.values]
    spec = {
        "data": {"values": encode(values)},
        "width": WIDTH,
        "height": max(chart.rows, 2) * ROW_HEIGHT if chart.rows else 190,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "encoding": {**chart.shared, "description": {"field": "tip"}},
        "layer": chart.layers,
        "config": _CONFIG,
    }
    drawn = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return _MARK.sub(r"<\1\2\3\4><title>\3</title></\1>", drawn)
