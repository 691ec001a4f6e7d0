"""Results for the tests of the reports."""

import hashlib

from fuzzbridge.findings.finding import Call, Failure, Finding, Frame
from fuzzbridge.findings.results import FindingResult, FirstSeen, RunResult, TargetResult
from fuzzbridge.findings.values.capture import capture

HOSTILE = (
    "\x1b[2J\x00\x07\x9b\ud800\udcff\uffff\u202e[bold red]x[/] </script></pre>]]>&amp;{0}%0A"
    "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
    "\n::error::one\r::error::two\n  ::stop-commands::x\n##[error]three ##vso[task.x]\n"
    "```\n````\n# heading | [link](x) *stress* `code` $x$ \\"
)


def found(target, error="ValueError", status="new", *, value=0, message="boom", **fields):
    identity = hashlib.sha256(error.encode()).hexdigest()[:12]
    frames = (
        Frame("tests/test_rows.py", 12, "test_keys", "check(rows)"),
        Frame("src/rows.py", 31, "check", "assert len(keys) == len(rows)"),
    )
    finding = Finding(
        target,
        Failure("exception", error, message, identity, "src/rows.py:31", frames),
        [True, 2**53, "a"],
        Call(arguments={"rows": capture(value)}),
        **{"confirmed": True, "shrunk": True, **fields},
    )
    return FindingResult(finding, status, f"corpus/findings/{identity}.json", FirstSeen(0.1, 244))


def fuzzed(id, *findings, **fields):
    figures = {
        "executions": 3100,
        "attempts": 3200,
        "rejected": 200,
        "seconds": 2.0,
        "coverage": 57,
        "corpus": 9,
        "history": [(0.0, 10), (0.2, 41), (1.1, 57)],
        "last_gain": 1.1,
    }
    return TargetResult(id, "fuzzed", findings=list(findings), **{**figures, **fields})


def run(*targets, **fields):
    settings = {"seed": 7, "engine": "libFuzzer", "budget": 60.0, "seconds": 5.0}
    return RunResult(targets=list(targets), **{**settings, **fields})


def every_status():
    """The same two bugs in each of two targets, and every status of a finding and a target."""
    keys, sums, old = (f"tests/test_rows.py::test_{name}" for name in ("keys", "sums", "old"))
    collision = found(keys, "AssertionError", value=[(None, 2**53), (None, 2**53 + 1)])
    collision.finding.call.notes.append("two rows, one key")
    collision.variants.append(found(keys, "AssertionError", value=[("1", None), (1, None)]))
    return run(
        fuzzed(old, found(old, "OSError", "fixed"), found(old, "TypeError", "known", known="#12")),
        fuzzed(keys, collision, found(keys, "KeyError", "failing")),
        fuzzed(
            sums,
            found(sums, "AssertionError", confirmed=False),
            found(sums, "KeyError", "stale"),
            remarks=["It ran no instrumented code."],
        ),
        fuzzed("tests/test_rows.py::test_clean", sampled=3000, singletons=2),
        TargetResult("tests/test_rows.py::test_slow", "skipped", "marked skip"),
        TargetResult("tests/test_broken.py", "unfuzzed", "ImportError: no module named gone"),
        remarks=["corpus/junk is not an input."],
    )


def hostile(text=HOSTILE):
    """A run with `text` in every place that the user's text can reach."""
    target = f"{text}::test_x[{text}]"
    bad = found(target, "ValueError", value=text, message=text)
    frames = (Frame(text, 1, text, text),)
    bad.finding.failure = Failure("exception", text, text, "0" * 12, f"{text}:1", frames, text)
    bad.finding.call.notes.append(text)
    bad.file = bad.remark = text
    bad.variants.append(found(target, value=[text], message=text))
    known = found(target, "KeyError", "known", message=text, known=text)
    return run(
        fuzzed(target, bad, known, remarks=[text], activity=f"shrinking {text}"),
        TargetResult(f"{text}1", "unfuzzed", text),
        TargetResult(f"{text}2", "skipped", text),
        remarks=[text],
        error=text,
    )
