"""One page that needs no other file and runs no script."""

from collections.abc import Iterable
from importlib.resources import files
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from fuzzbridge.findings.results import FindingResult, RunResult, TargetResult
from fuzzbridge.report import figures, findings
from fuzzbridge.report.chart import coverage_chart
from fuzzbridge.report.elements import element

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_CAPTIONS = {
    "call": "Input",
    "notes": "Notes",
    "traceback": "Traceback",
    "error": "Error",
    "replay": "Reproduce",
}


def render(result: RunResult) -> str:
    style = element("style")
    style.text = files(__package__).joinpath("page.css").read_text("utf-8")
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element(
            "title", f"fuzzbridge: {figures.verdict(result)}, {figures.findings_tally(result)}"
        ),
        style,
    )
    body = element(
        "body",
        _header(result),
        _findings(result),
        element("section", element("h2", "Coverage over time"), *coverage_chart(result.targets)),
        _targets(result),
    )
    page = element("html", head, body, lang="en")
    return f"<!DOCTYPE html>\n{ElementTree.tostring(page, 'unicode', method='html')}\n"


def _header(result: RunResult) -> Element:
    outcome = "bad" if result.exit_status else "good"
    unfuzzed = [
        "\n".join([f"Unfuzzed: {target.id}", *figures.target_notes(result, target)])
        for target in result.targets
        if target.status == "unfuzzed"
    ]
    errors = [*figures.run_errors(result), "\n".join(unfuzzed)]
    return element(
        "header",
        element("h1", "fuzzbridge ", element("span", figures.verdict(result), class_=outcome)),
        element("p", figures.totals(result)),
        element("p", figures.setup(result), class_="quiet"),
        *(_lines(findings.shortened(error), "alert") for error in errors if error),
    )


def _findings(result: RunResult) -> Element:
    cards = [_card(found) for found in findings.gravest_first(result)]
    return element(
        "section", element("h2", "Findings"), *(cards or [element("p", "None.", class_="quiet")])
    )


def _card(found: FindingResult) -> Element:
    failure = found.finding.failure
    place = " at ".join(filter(None, [found.finding.target, failure.location]))
    title = element(
        "summary",
        _badge(findings.status_label(found), found.status),
        element("strong", findings.headline(failure)),
        element("span", place, class_="place"),
    )
    variants = (
        element("details", element("summary", name), _sections(variant), class_="variant", open="")
        for name, variant in findings.numbered_variants(found)
    )
    card = element("details", title, _sections(found), *variants, class_=f"finding {found.status}")
    if found.fails_run:
        card.set("open", "")
    return card


def _sections(found: FindingResult) -> Element:
    listing = element("dl")
    for part in findings.sections(found):
        if part.role == "remarks":
            content = [element("p", " ".join(part.lines), class_="quiet")]
        elif part.role == "replay":
            content = [_lines([command], "command") for command in part.lines]
        else:
            content = [_lines(part.lines, part.role)]
        listing.extend([element("dt", _CAPTIONS.get(part.role, "")), element("dd", *content)])
    return listing


def _targets(result: RunResult) -> Element:
    headings = (element("th", name) for name in ("target", "status", *figures.COLUMNS))
    table = element(
        "table",
        element("thead", element("tr", *headings)),
        element("tbody", *(_target_row(result, target) for target in result.targets)),
    )
    return element(
        "section",
        element("h2", "Targets"),
        element("div", table, class_="scrolls"),
        *(element("p", remark, class_="quiet") for remark in result.remarks),
    )


def _target_row(result: RunResult, target: TargetResult) -> Element:
    notes = (element("div", note, class_="quiet") for note in figures.target_notes(result, target))
    return element(
        "tr",
        element("td", element("code", target.id), *notes),
        element("td", _badge(target.status, target.status)),
        *(
            element("td", cell(target) if target.attempts or target.findings else "")
            for cell in figures.COLUMNS.values()
        ),
    )


def _badge(text: str, status: str) -> Element:
    return element("span", text, class_=f"badge {status}")


def _lines(lines: Iterable[str], role: str) -> Element:
    return element("pre", *(element("span", line) for line in lines), class_=role)
