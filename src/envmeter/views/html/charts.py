"""The charts of each table."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby

from envmeter.model import figures
from envmeter.model.case import label
from envmeter.model.codec import Json
from envmeter.model.report import Metric, Report, Row
from envmeter.views.html.drawing import BLUE, COLOURS, GREEN, GREY, ORANGE, RED, Chart
from envmeter.views.html.marks import by_name, curves, quantity, reference, value

MOST_NAMES = 40
_LOG = {"scale": {"type": "log", "nice": False, "padding": 12}}
_BY_LABEL = {"raises": GREEN, "faster": GREEN, "lowers": RED, "slower": RED, "changed": ORANGE}


def of(report: Report) -> list[Chart]:
    charts = (
        chart
        for name, rows in report.tables.items()
        if name in _CHARTS and rows
        for chart in _CHARTS[name](rows, report)
    )
    return [each for each in charts if each.values]


def _having(rows: list[Row], metric: str) -> list[Row]:
    found = ((row, row.metrics[metric].value) for row in rows if metric in row.metrics)
    return [row for row, each in found if each is not None and math.isfinite(each)]


def _colour(row: Row, usual: str = GREY) -> str:
    return next((_BY_LABEL[each] for each in row.labels if each in _BY_LABEL), usual)


def _ends(rows: list[Row]) -> tuple[list[Row], str]:
    """Of a long ranking, the top and the bottom; with the words that say so."""
    half = MOST_NAMES // 2
    if len(rows) <= MOST_NAMES:
        return rows, ""
    return rows[:half] + rows[-half:], f" The first and last {half} of {len(rows):,}."


def _setup(case: dict[str, Json]) -> str:
    return label(case["backend"], case["workers"], case["envs"])


def _log_axis(title: str, values: list[dict[str, Json]]) -> dict[str, Json]:
    ticks = sorted({each["x"] for each in values})
    return {"title": title, "axis": {"values": ticks, "format": ",d", "labelOverlap": True}, **_LOG}


def _rates(rows: list[Row], report: Report) -> Iterator[Chart]:
    rows = _having(rows, "steps_per_s")
    rate = {"title": "steps/s", "axis": {"format": "~s"}}
    shown, note = _ends(rows)
    values = [
        value(
            _setup(r.case), r.metrics["steps_per_s"], colour=GREY if "ceiling" in r.labels else BLUE
        )
        for r in shown
    ]
    grey = " Grey workers feed no single learner." * any("ceiling" in r.labels for r in shown)
    yield by_name(f"Steps a second.{grey}{note}", values, rate, bars=True)

    points = [
        value(
            row.case["backend"],
            row.metrics["steps_per_s"],
            about=_setup(row.case).removeprefix(row.case["backend"]),
            x=row.case["workers"] * row.case["envs"],
        )
        for row in rows
    ]
    if len(points) > 1 and (base := points[0])["x"] == 1 < (most := max(p["x"] for p in points)):
        ideal = {
            "data": {"values": [{"x": n, "value": n * base["value"]} for n in (1, most)]},
            "mark": {"type": "line", "strokeDash": [4, 3], "color": GREY, "aria": False},
            "encoding": {"color": None},
        }
        caption = "Scaling. The dashed line is the ideal: each environment as fast as one alone."
        yield curves(
            caption, points, _log_axis("environments in all", points), rate | _LOG, [ideal]
        )


def _comparison(rows: list[Row], report: Report) -> Iterator[Chart]:
    def name(row: Row) -> str:
        case = {key: each for key, each in row.case.items() if key not in ("base", "new")}
        return _setup(case) if list(case)[:1] == ["backend"] else " ".join(map(str, case.values()))

    limit = report.settings.get("threshold", 0) / 100
    band = {
        "data": {"values": [{"from": 1 - limit, "to": 1 + limit}]},
        "mark": {"type": "rect", "color": GREY, "opacity": 0.18, "aria": False},
        "encoding": {"x": quantity("from"), "x2": {"field": "to"}, "y": None},
    }
    for metric, caption, title, under in (
        ("ratio", "Speed. The band is the threshold.", "new over base", [band, reference("x", 1)]),
        ("difference", "Change.", "new less base", [reference("x", 0)]),
    ):
        shown, note = _ends(_having(rows, metric))
        values = [value(name(row), row.metrics[metric], colour=_colour(row)) for row in shown]
        axis = {"title": title, "scale": {"zero": False, "padding": 12}}
        yield by_name(caption + note, values, axis, under=under)


def _phases(rows: list[Row], report: Report) -> Iterator[Chart]:
    rows, values, elapsed = _having(rows, "wall_ms"), [], 0.0
    for row in (each for each in rows if each.case.get("envs") == rows[-1].case.get("envs")):
        total, own = row.case["phase"] == "total", value(row.case["phase"], row.metrics["wall_ms"])
        start = 0.0 if total else elapsed
        moved = {key: start + own[key] for key in ("value", "low", "high")}
        values.append(own | moved | {"start": start, "colour": GREY if total else BLUE})
        elapsed = moved["value"]
    size = f" With {envs:,} environments." if rows and (envs := rows[-1].case.get("envs")) else ""
    yield by_name(f"Start-up, phase after phase.{size}", values, {"title": "ms"}, bars=True)


def _layers(rows: list[Row], report: Report) -> Iterator[Chart]:
    values = [value(row.case["layer"], row.metrics["own_us"]) for row in _having(rows, "own_us")]
    yield by_name("A step's time by layer.", values, {"title": "µs a step"}, bars=True)


def _checks(rows: list[Row], report: Report) -> Iterator[Chart]:
    """The first row, that of building the target, counts only if nothing followed."""
    outcomes = {"ok": ("passed", GREEN), "unsupported": ("could not run", GREY)}
    counts = Counter(outcomes.get(row.status, ("found something", RED)) for row in rows[1:] or rows)
    values = [
        value(name, Metric(count), colour=colour, tip=f"{name}: {figures.counted(count, 'check')}")
        for (name, colour), count in counts.items()
    ]
    yield by_name("The checks.", values, {"title": None, "axis": {"tickMinStep": 1}}, bars=True)


def _actions(rows: list[Row], report: Report) -> Iterator[Chart]:
    shown, note = _ends(_having(rows, "effect"))
    values = [
        value(row.case["action"], row.metrics["effect"], colour=_colour(row)) for row in shown
    ]
    caption = f"Each action against the mean action. Grey ones may be chance.{note}"
    yield by_name(caption, values, {"title": "effect on the reward"}, under=[reference("x", 0)])


def _tasks(rows: list[Row], report: Report) -> Iterator[Chart]:
    ranked = sorted(_having(rows, "reward"), key=lambda row: -(row.metrics["reward"].value or 0))
    shown, note = _ends(ranked)
    values = [
        value(
            row.case["task"],
            row.metrics["reward"],
            least=row.metrics["reward_min"].value,
            most=row.metrics["reward_max"].value,
        )
        for row in shown
    ]
    spread = {
        "mark": {"type": "bar", "height": 9, "color": BLUE, "opacity": 0.22},
        "encoding": {"x": quantity("least"), "x2": {"field": "most"}},
    }
    caption = f"Random walks on each task: the mean, on a band from the least to the most.{note}"
    yield by_name(caption, values, {"title": "return", "scale": {"zero": False}}, under=[spread])


def _gains(rows: list[Row], report: Report) -> Iterator[Chart]:
    cost = "cost_serverless" if report.settings.get("serverless") else "cost_serverful"
    rows = _having(rows, "gain")
    kept = list(dict.fromkeys(row.case["checkpoint"] for row in rows))
    kept = kept[:: math.ceil(len(kept) / len(COLOURS)) or 1]

    def points(metric: str, x: Callable[[Row], Json]) -> list[dict[str, Json]]:
        return [
            value(
                f"round {name}" if isinstance(name := row.case["checkpoint"], int) else name,
                row.metrics[metric],
                about=f", {row.case['workers']}x{row.case['envs']}",
                x=x(row),
            )
            for row in _having(rows, metric)
            if row.case["checkpoint"] in kept
        ]

    values, zero = (
        points("gain_over_base", lambda r: r.case["workers"] * r.case["envs"]),
        [reference("y", 0)],
    )
    axis = _log_axis("actors' environments in all", values)
    yield curves("What more actors add.", values, axis, {"title": "gain over the base"}, zero)
    for metric, word, title in (
        (cost, "cost", "dollars a round"),
        ("seconds", "time", "s a round"),
    ):
        values = points("gain", lambda row, metric=metric: row.metrics[metric].value)  # type: ignore[misc]
        yield curves(f"Gain against {word}.", values, {"title": title}, {"title": "gain"}, zero)


def _history(rows: list[Row], report: Report) -> Iterator[Chart]:
    def subject(row: Row) -> tuple[str, str]:
        return row.case["study"], row.case["target"]

    for (study, target), group in groupby(sorted(_having(rows, "value"), key=subject), subject):
        values = []
        for figure, line in groupby(own := list(group), lambda row: row.case["figure"]):
            for number, row in enumerate(line, 1):
                when = f", {row.case['started']} {row.case['commit']}".rstrip()
                values.append(value(figure, row.metrics["value"], about=when, x=number))
        kept = list(dict.fromkeys(each["name"] for each in values))[: len(COLOURS)]
        unit = own[0].metrics["value"].unit
        y = {"title": unit} | (_LOG | {"axis": {"format": "~s"}} if unit == "steps/s" else {})
        runs = max(each["x"] for each in values)
        ticks = {"values": list(range(1, runs + 1, math.ceil(runs / 10))), "format": "d"}
        x = {"title": "run", "axis": ticks, "scale": {"zero": False, "nice": False, "padding": 12}}
        yield curves(f"History: {study} {target}.", [v for v in values if v["name"] in kept], x, y)


_CHARTS: dict[str, Callable[[list[Row], Report], Iterator[Chart]]] = {
    "rates": _rates,
    "comparison": _comparison,
    "phases": _phases,
    "layers": _layers,
    "checks": _checks,
    "actions": _actions,
    "tasks": _tasks,
    "gains": _gains,
    "history": _history,
}
