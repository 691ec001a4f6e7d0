"""One page that needs no other file. Its script only sorts, filters and refreshes it."""

import base64
import hashlib
from importlib.resources import files
from xml.etree.ElementTree import Comment, Element

from fuzzbridge.findings.results import FindingResult, RunResult, TargetResult
from fuzzbridge.report import figures, findings, target_rows
from fuzzbridge.report.chart import coverage_chart
from fuzzbridge.report.elements import anchor, badge, block, element, markup

# To refresh itself, the page loads its own file in a frame.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; frame-src 'self' file:; script-src 'sha256-{}'"
)
_FILTERS = {
    "": "All targets",
    "findings": "With findings",
    "stuck": "Stuck at a branch",
    "waiting waited": "Waiting",
    "unfuzzed": "Unfuzzed",
    "skipped": "Skipped",
}
_CAPTIONS = {
    "call": "Input",
    "notes": "Notes",
    "traceback": "Traceback",
    "error": "Error",
    "explanation": "What matters",
    "replay": "Reproduce",
}


class Rows:
    """Of thousands of targets, few have changed since the last page."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[object, str]] = {}

    def markup(self, result: RunResult, target: TargetResult, *, is_live: bool) -> str:
        state = (target.seconds, figures.activity(target), figures.open_findings(target), is_live)
        if target.id not in self._known or self._known[target.id][0] != state:
            rows = target_rows.rows_of(result, target, is_live=is_live)
            self._known[target.id] = state, markup(rows)
        return self._known[target.id][1]


def render(result: RunResult, *, refresh: float = 0, rows: Rows | None = None) -> str:
    """With `refresh`, the run is still going on, and the page looks for news so often."""
    style, script, is_live = element("style"), element("script"), bool(refresh)
    style.text, script.text = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.text.encode()).digest()).decode()
    verdict = "Running" if is_live else figures.verdict(result)
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY.format(digest)),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", f"fuzzbridge: {verdict}, {figures.findings_tally(result)}"),
        style,
    )
    chart = coverage_chart(result.targets)
    body = element(
        "body",
        _live_header(result) if is_live else _header(result),
        _findings(result),
        _change(result),
        element("section", element("h2", "Coverage over time"), *chart, id="chart"),
        _targets(),
        element(
            "footer",
            *(element("p", r, class_="quiet") for r in result.remarks if not is_live),
            id="remarks",
        ),
        script,
        data_refresh=refresh,
    )
    rows = rows or Rows()
    table = "".join(rows.markup(result, target, is_live=is_live) for target in result.targets)
    page = markup(element("html", head, body, lang="en")).replace("<!--rows-->", table)
    return f"<!DOCTYPE html>\n{page}\n"


def _live_header(result: RunResult) -> Element:
    had_turn = sum(bool(target.attempts) for target in result.targets)
    turns = f"{had_turn:,} of {figures.counted(len(result.targets), 'target')} started"
    return element(
        "header",
        element("h1", "fuzzbridge ", element("span", "Running", class_="running")),
        element("p", f"{figures.progress(result)}; {turns}"),
        element("p", figures.setup(result), class_="quiet"),
        id="header",
    )


def _change(result: RunResult) -> Element:
    section = element("section", id="change")
    if result.change is not None:
        section.extend(
            [element("h2", "Changed lines"), element("p", figures.change_summary(result.change))]
        )
        if lines := figures.unreached_lines(result.change):
            section.append(block(lines, "unreached"))
    return section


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
        *(block(findings.shortened(error), "alert") for error in errors if error),
        id="header",
    )


def _findings(result: RunResult) -> Element:
    cards = [_card(found) for found in findings.gravest_first(result)]
    return element(
        "section",
        element("h2", "Findings"),
        *(cards or [element("p", "None.", class_="quiet")]),
        id="findings",
    )


def _card(found: FindingResult) -> Element:
    failure = found.finding.failure
    place = " at ".join(filter(None, [found.finding.target, failure.location]))
    title = element(
        "summary",
        badge(findings.status_label(found), found.status),
        element("strong", findings.headline(failure)),
        element("span", place, class_="place"),
    )
    variants = (
        element(
            "details",
            element("summary", name),
            _sections(variant),
            class_="variant",
            open="",
            id=anchor(variant.file, name),
        )
        for name, variant in findings.numbered_variants(found)
    )
    card = element("details", title, _sections(found), *variants, class_=f"finding {found.status}")
    card.set("id", anchor(found.finding.target, failure.identity))
    if found.fails_run:
        card.set("open", "")
    return card


def _sections(found: FindingResult) -> Element:
    listing = element("dl")
    for part in findings.sections(found):
        if part.role == "remarks":
            content = [element("p", " ".join(part.lines), class_="quiet")]
        elif part.role == "replay":
            content = [block([command], "command") for command in part.lines]
        else:
            content = [block(part.lines, part.role)]
        listing.extend([element("dt", _CAPTIONS.get(part.role, "")), element("dd", *content)])
    return listing


def _targets() -> Element:
    options = (element("option", text, value=marks) for marks, text in _FILTERS.items())
    controls = element(
        "div",
        element(
            "input",
            id="words",
            type="search",
            placeholder="Filter by name",
            aria_label="Filter by name",
        ),
        element("select", *options, id="marks", aria_label="Filter by state"),
        element("span", id="shown", class_="quiet"),
        id="controls",
        hidden="",
    )
    table = element("table", target_rows.headings())
    table.append(Comment("rows"))
    return element(
        "section", element("h2", "Targets"), controls, element("div", table, class_="scrolls")
    )
