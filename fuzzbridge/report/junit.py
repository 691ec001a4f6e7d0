"""JUnit XML: a suite for each file, and a case for each finding, since readers show one failure
of a case."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import FindingResult, RunResult, TargetResult
from fuzzbridge.findings.values.text import visible
from fuzzbridge.report import figures, findings

_COUNTED = {
    "tests": ".//testcase",
    "failures": ".//failure",
    "errors": ".//error",
    "skipped": ".//skipped",
}


def render(result: RunResult) -> str:
    root = Element("testsuites", name="fuzzbridge", time=f"{result.seconds:.3f}")
    by_file: dict[str, list[Element]] = {}
    for target in result.targets:
        by_file.setdefault(findings.target_file(target.id), []).extend(_cases(result, target))
    if errors := figures.run_errors(result):
        case = Element("testcase", classname="fuzzbridge", name="run", time="0")
        _add_outcome(case, "error", "\n".join(errors))
        by_file.setdefault("fuzzbridge", []).append(case)
    for file, cases in by_file.items():
        seconds = sum(float(case.attrib["time"]) for case in cases)
        suite = SubElement(root, "testsuite", name=visible(file), time=f"{seconds:.3f}")
        _add_properties(suite, seed=str(result.seed), engine=result.engine)
        suite.extend(cases)
    if result.remarks and by_file:
        SubElement(root[0], "system-err").text = "\n".join(map(visible, result.remarks))
    for element in (root, *root):
        for name, path in _COUNTED.items():
            element.set(name, str(len(element.findall(path))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _cases(result: RunResult, target: TargetResult) -> list[Element]:
    cases = [_finding_case(target, found) for found in target.findings]
    # A target with a failing finding gets no passing case beside it.
    if target.status != "fuzzed" or not any(found.fails_run for found in target.findings):
        cases.insert(0, _target_case(result, target))
    cases[0].set("time", f"{target.seconds:.3f}")
    return cases


def _target_case(result: RunResult, target: TargetResult) -> Element:
    case = _case(target, "")
    notes = figures.target_notes(result, target)
    if target.status == "fuzzed":
        work = f"{figures.counted(target.executions, 'execution')}, coverage {target.coverage:,}"
        SubElement(case, "system-out").text = "\n".join([work, *notes])
    else:
        tag = "error" if target.status == "unfuzzed" else "skipped"
        _add_outcome(case, tag, f"{target.status}: " + "\n".join(notes))
    return case


def _finding_case(target: TargetResult, found: FindingResult) -> Element:
    failure = found.finding.failure
    # The name holds no status, so that a CI service follows one bug from night to night.
    case = _case(target, f" ({failure.type} {failure.identity})")
    file, line = findings.source_position(found.finding)
    case.attrib.update(file=visible(file), line=str(line))
    label = findings.status_label(found)
    _add_properties(case, status=label)
    text = f"{label}: {findings.headline(failure)}\n\n{findings.as_text(found)}"
    if found.fails_run:
        _add_outcome(case, "failure", text).set("type", visible(failure.type))
    elif found.status in ("present", "known"):
        _add_outcome(case, "skipped", text)
    else:
        SubElement(case, "system-out").text = text
    return case


def _case(target: TargetResult, suffix: str) -> Element:
    file, name = TargetId.parse(target.id)
    return Element(
        "testcase",
        classname=visible(file.removesuffix(".py").replace("/", ".")),
        name=visible((name or file) + suffix),
        file=visible(file),
        time="0",
    )


def _add_outcome(case: Element, tag: str, text: str) -> Element:
    outcome = SubElement(case, tag, message=text.partition("\n")[0])
    outcome.text = text
    return outcome


def _add_properties(parent: Element, **values: str) -> None:
    properties = SubElement(parent, "properties")
    for name, value in values.items():
        SubElement(properties, "property", name=name, value=value)
