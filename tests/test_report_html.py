import re
import shutil
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import every_status, fuzzed, hostile, run

from fuzzbridge.findings.results import Insight, SourceLine, Stuck
from fuzzbridge.report import html
from fuzzbridge.store.files import write_atomically

MEASURE = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  return {
    title: document.title,
    text: document.body.innerText,
    headings: all("h2").map(node => node.innerText),
    findings: all(".finding").map(node => [node.querySelector(".badge").innerText, node.open]),
    colours: all(".finding").map(node => getComputedStyle(node).borderLeftColor),
    curves: all("#chart path").map(node => node.getBBox().width),
    rows: all("tr.figures").length,
    foreign: all("script:not(:last-child), img, link, a, [src], [href], [onerror]").length,
    overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  };
}"""
NAMES = "nodes => nodes.map(node => node.querySelector('code').textContent)"
ATTACK = "<img src=x onerror=\"document.title='run'\"><!--rows--></table>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture(scope="module")
def pages(browser):
    """What Chromium makes of each report, in a narrow window, with scripts off."""
    results = {
        "statuses": every_status(),
        "many": run(*(fuzzed(f"t.py::test_{n}") for n in range(200))),
        "empty": run(),
        "hostile": hostile(),
    }
    measured = {}
    for name, result in results.items():
        size = {"width": 420, "height": 800}
        with browser.new_context(viewport=size, java_script_enabled=name == "hostile") as context:
            page = context.new_page()
            page.set_content(html.render(result))
            measured[name] = page.evaluate(MEASURE)
    return measured


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def watched(count):
    place = SourceLine(ATTACK, 3, ATTACK)
    targets = [fuzzed(f"t.py::test_{n}", executions=n * 7 % count) for n in range(count)]
    for target in targets:
        target.insight = Insight(["test(n=1)"])
    stuck = Stuck(place, True, 0.5, [(ATTACK, "2")])
    counts = Counter({ATTACK: 1}), Counter({("assume", place): 1})
    targets[1].insight = Insight([ATTACK], *counts, [stuck])
    return run(*targets)


@pytest.mark.slow
def test_2000_targets_can_be_sorted_and_filtered(page, tmp_path):
    (file := tmp_path / "page.html").write_text(html.render(watched(2000)), "utf-8")
    page.goto(file.as_uri())

    def shown():
        return [name[6:] for name in page.locator("tbody:not([hidden])").evaluate_all(NAMES)]

    page.click("th >> text=executions")
    assert shown()[:2] == ["test_857", "test_1714"]
    page.click("th >> text=executions")
    assert shown()[:2] == ["test_0", "test_1143"]
    page.fill("#words", "T.PY _199")
    assert shown() == ["test_199", *(f"test_{n}" for n in range(1990, 2000))]
    page.fill("#words", "")
    page.select_option("#marks", "stuck")
    assert shown() == ["test_1"] and page.inner_text("#shown") == "1 of 2,000"


def test_a_live_page_refreshes_and_keeps_the_readers_place(page, tmp_path):
    result, file, requests = watched(300), tmp_path / "a #1.html", []
    page.on("request", lambda request: requests.append(request.url))

    def publish(refresh):
        write_atomically(file, html.render(result, refresh=refresh).encode())

    publish(0.1)
    page.goto(file.as_uri())
    page.click("th >> text=target")
    page.fill("#words", "test_1")
    page.click("summary:has(:text-is('t.py::test_1'))")
    page.click("summary:has(:text-is('t.py::test_150'))")
    row = page.locator("tbody:has(:text-is('t.py::test_150'))")
    top = row.bounding_box()["y"]

    # Findings appear above the reader, and the rows change.
    result.targets[0].findings = every_status().targets[0].findings
    for target in result.targets:
        target.insight.samples.append("test(n=2)")
    result.targets[1].executions = 987654
    publish(0.1)
    page.wait_for_selector("text=987,654", state="attached")
    assert page.locator(".finding").count() and row.locator("text=test(n=2)").is_visible()
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2) and page.evaluate("scrollY") > 500
    assert page.inner_text("#shown") == "111 of 300"
    assert page.evaluate("document.activeElement.textContent") == "t.py::test_150"
    assert page.inner_text("tbody:not([hidden])").count(ATTACK) == 7
    assert page.title().startswith("fuzzbridge: Running") and not page.locator("img").count()

    publish(0)
    page.wait_for_selector(".running", state="detached")
    assert {url.partition("?")[0] for url in requests} == {file.as_uri()}


def test_findings_come_first_and_are_told_apart(pages):
    page = pages["statuses"]
    assert page["headings"] == ["Findings", "Coverage over time", "Targets"]
    assert page["findings"] == [
        ["new", True],
        ["new, flaky", True],
        ["still failing", True],
        ["stale", True],
        ["known", False],
        ["fixed", False],
    ]
    assert len(set(page["colours"])) == 4
    for piece in ("9007199254740993", "line 31, in check", "--input ", "Unfuzzed: tests/test_bro"):
        assert piece in page["text"]


def test_every_target_has_a_row_and_a_curve(pages):
    page = pages["many"]
    assert page["rows"] == len(page["curves"]) == 200
    assert min(page["curves"]) > 500
    assert "192 other targets" in page["text"]
    assert "Nothing was fuzzed." in pages["empty"]["text"]


def test_hostile_text_is_shown_and_does_nothing(pages):
    page = pages["hostile"]
    assert page["title"].startswith("fuzzbridge: Failed")
    assert (len(page["findings"]), page["rows"]) == (2, 3)
    for piece in ("<script>document.title='run'</script>", "&amp;", r"\x1b[2J\x00", r"\ud800"):
        assert piece in page["text"]


def test_pages_need_nothing_else_and_fit_a_phone(pages):
    for page in pages.values():
        assert not page["foreign"]
        assert not page["overflows"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 1e6), st.integers(0, 10**6)), min_size=1))
def test_a_curve_stays_inside_the_chart(history):
    page = html.render(run(fuzzed("t.py::a", history=sorted(history))))
    curve = re.search(' d="([^"]*)"', page)[1]
    assert all(0 <= int(x) <= 1000 for x in re.findall(r"H(-?\d+)", curve))
    assert all(0 <= int(y) <= 300 for y in re.findall(r"V(-?\d+)", curve))
    assert 4 <= page.count("<text") <= 16
