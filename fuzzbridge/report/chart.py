"""Coverage over time, as inline SVG."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from fuzzbridge.findings.results import TargetResult
from fuzzbridge.report import figures
from fuzzbridge.report.elements import element

_WIDTH, _HEIGHT = 1000, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 976, 12, 272
_COLOURS = ("#3b82d6", "#e07b28", "#2e9e62", "#c85aa5", "#8b6fd8", "#22a3ad", "#b09420", "#d65454")
_OTHERS = "#8a93a055"
_CLOCK_STEPS = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600)
_MOST_STEPS = 6
_SPARK_GRAIN = 10


@dataclass(frozen=True)
class _Scale:
    seconds: float
    coverage: int

    def x(self, seconds: float) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * seconds / self.seconds)

    def y(self, coverage: float) -> int:
        return round(_BOTTOM - (_BOTTOM - _TOP) * coverage / self.coverage)


def coverage_chart(targets: list[TargetResult]) -> list[Element]:
    """The chart, its caption and its legend. The targets that cover most get a colour."""
    drawn = sorted((t for t in targets if t.history), key=lambda target: -target.coverage)
    if not drawn:
        return [element("p", "No coverage was recorded.", class_="quiet")]
    top = max(1, *(coverage for target in drawn for _, coverage in target.history))
    step = math.ceil(_round_step(top))
    scale = _Scale(max(0.5, *map(_end, drawn)), math.ceil(top / step) * step)
    series = list(zip(drawn, [*_COLOURS, *[_OTHERS] * len(drawn)], strict=False))
    curves = [_curve(target, colour, scale) for target, colour in reversed(series)]
    caption = "Branches reached, against the time spent on each target"
    picture = element(
        "svg",
        *_axes(scale, step),
        *curves,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=caption,
    )
    keys = [(target.id, colour) for target, colour in series[: len(_COLOURS)]]
    if len(drawn) > len(keys):
        keys.append((figures.counted(len(drawn) - len(keys), "other target"), _OTHERS))
    legend = (element("li", name, style=f"--colour: {colour}") for name, colour in keys)
    return [
        element("p", caption, class_="quiet"),
        element("div", picture, class_="scrolls"),
        element("ul", *legend, class_="legend"),
    ]


def sparkline(target: TargetResult) -> Element:
    """One target's curve, on a scale of its own."""
    top = max(1, *(coverage for _, coverage in target.history))
    scale = _Scale(max(_end(target), 1e-3), top)
    curve = element("path", d=_steps(target, scale, _SPARK_GRAIN), stroke=_COLOURS[0])
    return element(
        "svg",
        curve,
        class_="spark",
        viewBox=f"{_LEFT} 0 {_RIGHT - _LEFT} {_HEIGHT}",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"{top:,} branches in {figures.duration(_end(target))}",
    )


def _end(target: TargetResult) -> float:
    return max(target.seconds, target.history[-1][0])


def _round_step(top: float) -> float:
    unit = 10.0 ** math.floor(math.log10(top / _MOST_STEPS))
    return next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * _MOST_STEPS >= top)


def _axes(scale: _Scale, coverage_step: int) -> list[Element]:
    parts = []
    for coverage in range(0, scale.coverage + 1, coverage_step):
        y = scale.y(coverage)
        parts.append(element("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y))
        parts.append(element("text", f"{coverage:,}", x=_LEFT - 8, y=y + 4, text_anchor="end"))
    step = _round_step(scale.seconds)
    if step > 10:
        step = next((s for s in _CLOCK_STEPS if s * _MOST_STEPS >= scale.seconds), step)
    for tick in range(int(scale.seconds / step) + 1):
        label, x = figures.duration(tick * step), scale.x(tick * step)
        parts.append(element("text", label, x=x, y=_BOTTOM + 20, text_anchor="middle"))
    return parts


def _curve(target: TargetResult, colour: str, scale: _Scale) -> Element:
    title = element("title", f"{target.id}: {target.coverage:,}")
    return element("path", title, d=_steps(target, scale), stroke=colour)


def _steps(target: TargetResult, scale: _Scale, grain: int = 1) -> str:
    """One step for each pixel at most, however long the history is."""
    points = ((scale.x(seconds), scale.y(coverage)) for seconds, coverage in target.history)
    steps = "".join({x // grain: f"H{x}V{y}" for x, y in points}.values())
    return f"M{_LEFT} {_BOTTOM}{steps}H{scale.x(_end(target))}"
