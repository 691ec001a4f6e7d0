"""A target on the web page: its figures, and below them the inside of its search."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from fuzzbridge.findings.results import RunResult, SourceLine, Stuck, TargetResult
from fuzzbridge.report import figures
from fuzzbridge.report.chart import sparkline
from fuzzbridge.report.elements import anchor, badge, block, element

_MOST_COUNTS = 12
_MOST_OPEN = 5


def headings() -> Element:
    def sortable(name: str) -> Element:
        return element("th", element("button", name, type="button"))

    cells = (*map(sortable, ("target", "status")), element("th", "over time"))
    return element("thead", element("tr", *cells, *map(sortable, figures.COLUMNS)))


def rows_of(result: RunResult, target: TargetResult, *, is_live: bool) -> Element:
    status: str = target.status
    if is_live:
        status = figures.activity(target).partition(":")[0] or "resting"
    # Until the run ends, secrets have not been taken out of these.
    notes = [] if is_live else figures.target_notes(result, target)
    name, panels = element("code", target.id), list(_panels(target))
    if panels:
        name = element("details", element("summary", name), id=anchor("more", target.id))
        if len(result.targets) <= _MOST_OPEN:
            name.set("open", "")
    has_figures = target.attempts or target.findings
    first = element(
        "tr",
        element("td", name, *(element("div", note, class_="quiet") for note in notes)),
        element("td", badge(status, status.partition(" ")[0])),
        element("td", *([sparkline(target)] if target.history else [])),
        *(
            element(
                "td",
                column(target) if has_figures else "",
                data_order=f"{column.value(target):.6g}",
            )
            for column in figures.COLUMNS.values()
        ),
        class_="figures",
    )
    more = element("tr", element("td", element("div", *panels), colspan=len(first)), class_="more")
    flags = {"findings": figures.open_findings(target), "stuck": target.insight.stuck}
    marks = " ".join([status, *(flag for flag in flags if flags[flag])])
    return element("tbody", first, *[more] * bool(panels), id=anchor(target.id), data_marks=marks)


def _panels(target: TargetResult) -> Iterator[Element]:
    insight, attempts = target.insight, max(target.attempts, 1)
    if insight.stuck:
        yield _panel("Where it is stuck", *map(_stuck, insight.stuck))
    if insight.samples:
        yield _panel("Sample inputs", *(block(s.split("\n"), "sample") for s in insight.samples))
    if insight.events:
        common = insight.events.most_common(_MOST_COUNTS)
        counts = [_count([element("code", name)], n, attempts) for name, n in common]
        if hidden := len(insight.events) - len(common):
            counts.append(element("p", f"and {hidden:,} more", class_="quiet"))
        yield _panel("Events", *counts)
    if insight.rejections:
        yield _panel(
            f"Rejected: {figures.COLUMNS['rejected'](target)}",
            *(
                _count(
                    _place(place, f", {kind}") if place else [element("code", kind)], n, attempts
                )
                for (kind, place), n in insight.rejections.most_common(3)
            ),
        )


def _panel(title: str, *content: Element) -> Element:
    return element("section", element("h3", title), *content)


def _place(place: SourceLine, remark: str) -> list[Element]:
    where = element("span", f"{place.file}:{place.line}{remark}", class_="place")
    return [element("code", place.code), where]


def _stuck(stuck: Stuck) -> Element:
    remark = f", never {str(stuck.never).lower()}; {stuck.share:.0%} of inputs get here"
    pairs = (
        element("span", f"nearest: {left} against {right}", class_="place nearest")
        for left, right in stuck.operands
    )
    return element("div", *_place(stuck.place, remark), *pairs, class_="stuck")


def _count(label: list[Element], number: int, attempts: int) -> Element:
    share = min(number / attempts, 1)
    figure = element("span", f"{number:,} ({share:.0%})")
    return element(
        "div", element("div", *label), figure, class_="count", style=f"--share: {share:.1%}"
    )
