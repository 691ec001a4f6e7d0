"""How every report words a run's figures and its targets."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from fuzzbridge.confidence import executions_to_next_coverage, failure_rate_bound
from fuzzbridge.findings.results import NO_TURN, ChangeResult, RunResult, SourceLine, TargetResult
from fuzzbridge.findings.values.text import visible
from fuzzbridge.report.escaping import elide
from fuzzbridge.report.findings import STATUS_NAMES, gravest_first, is_flaky, shortened


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(max(seconds, 0)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    if minutes:
        return f"{minutes}m{rest:02}s"
    return f"{seconds:.1f}s" if 0 < seconds < 9.95 else f"{rest}s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def speed(rate: float) -> str:
    return f"{rate:.1f}" if 0 < rate < 10 else f"{rate:,.0f}"


def open_findings(target: TargetResult) -> int:
    return sum(found.status != "fixed" for found in target.findings)


class Column(NamedTuple):
    value: Callable[[TargetResult], float]
    wording: Callable[[float], str] = "{:,}".format

    def __call__(self, target: TargetResult) -> str:
        return self.wording(self.value(target))


COLUMNS = {
    "executions": Column(lambda target: target.executions),
    "exec/s": Column(lambda target: target.executions / (target.seconds or math.inf), speed),
    "coverage": Column(lambda target: target.coverage),
    "corpus": Column(lambda target: target.corpus),
    "rejected": Column(lambda target: target.rejected / max(target.attempts, 1), "{:.0%}".format),
    "no gain": Column(lambda target: target.seconds - target.last_gain, duration),
    "findings": Column(open_findings),
}


def setup(result: RunResult) -> str:
    parts = [
        f"{result.engine} engine",
        f"seed {result.seed}",
        counted(result.jobs, "job"),
        counted(len(result.targets), "target"),
    ]
    if has_deadline(result):
        parts.append(f"budget {duration(result.budget)}")
    return ", ".join(parts)


def has_deadline(result: RunResult) -> bool:
    return 0 < result.budget < math.inf


def total_executions(result: RunResult) -> int:
    return sum(target.executions for target in result.targets)


def verdict(result: RunResult) -> str:
    return {0: "Passed", 1: "Failed", 2: "Error", 3: "Internal error", 130: "Interrupted"}[
        result.exit_status
    ]


def findings_tally(result: RunResult) -> str:
    everything = gravest_first(result)
    if not everything:
        return "no findings"
    statuses = Counter(STATUS_NAMES[found.status] for found in everything)
    kinds = ", ".join(f"{number} {name}" for name, number in statuses.items())
    flaky = sum(map(is_flaky, everything))
    return f"{counted(len(everything), 'finding')} ({kinds}{f'; {flaky} flaky' if flaky else ''})"


def totals(result: RunResult) -> str:
    statuses = Counter(target.status for target in result.targets)
    targets = [f"{counted(statuses['fuzzed'], 'target')} fuzzed"]
    targets += [
        f"{statuses[name]} {name}" for name in ("unfuzzed", "waited", "skipped") if statuses[name]
    ]
    work = f"{counted(total_executions(result), 'execution')} in {duration(result.seconds)}"
    return f"{findings_tally(result)}; {', '.join(targets)}; {work}"


def change_summary(change: ChangeResult) -> str:
    since = f"since the merge base, {change.base[:10]}"
    if not change.statements:
        what = f"No statement in a function of the project has changed {since}"
        using = f"; {counted(len(change.targets), 'target')} ran other code that has"
        return f"{what}{using * bool(change.targets)}."
    reached = change.statements - len(change.unreached)
    return (
        f"Inputs reached {reached:,} of {counted(change.statements, 'statement')} changed {since}, "
        f"in {counted(len(change.targets), 'target')}."
    )


def unreached_lines(change: ChangeResult) -> list[str]:
    return [f"Not reached: {source_line(each)}" for each in change.unreached]


def source_line(place: SourceLine) -> str:
    return visible(f"{place.file}:{place.line}: {elide(place.code, 120)}")


def is_faulty(target: TargetResult) -> bool:
    """A target stays "unfuzzed" until the run ends, however well its search goes."""
    return target.status == "unfuzzed" and target.reason not in ("", NO_TURN)


def activity(target: TargetResult) -> str:
    """While the run lasts. Empty between a target's turns."""
    if target.activity:
        return visible(target.activity)
    if target.status == "skipped" or is_faulty(target):
        return target.status
    if target.exhausted:
        return "exhausted"
    return "" if target.attempts else "waiting"


def progress(result: RunResult) -> str:
    clock = (
        f"{duration(result.budget - result.seconds)} left"
        if has_deadline(result)
        else f"{duration(result.seconds)} so far"
    )
    return f"{clock}, {findings_tally(result)}, {counted(total_executions(result), 'execution')}"


def run_errors(result: RunResult) -> list[str]:
    """What is wrong with the run as a whole, apart from its findings and targets."""
    errors = [result.error] if result.error else []
    if result.internal_error:
        errors.append(f"A fault in fuzzbridge itself: {result.internal_error}")
    if result.interrupted:
        errors.append("The run was interrupted.")
    if not errors and all(target.status == "skipped" for target in result.targets):
        errors.append("Nothing was fuzzed.")
    return ["\n".join(shortened(error)) for error in errors]


def target_notes(result: RunResult, target: TargetResult) -> list[str]:
    """Printable lines: why it was left out, its remarks, and what finding nothing shows."""
    notes = [target.reason, *target.remarks, _assurance(result, target)]
    return shortened("\n".join(note for note in notes if note))


def _assurance(result: RunResult, target: TargetResult) -> str:
    if target.status != "fuzzed" or open_findings(target):
        return ""
    if target.exhausted:
        return "Every input that the strategies can make has been run."
    if result.engine == "blind":
        valid = target.attempts - target.rejected
        if valid <= 0:
            return ""
        return (
            f"With 95% confidence, the failure rate of random inputs is below "
            f"{failure_rate_bound(valid):.2g} ({counted(valid, 'valid execution')})."
        )
    wait = executions_to_next_coverage(target.sampled, target.singletons)
    if wait is None:
        sample = counted(target.sampled, "execution")
        return f"Estimate: new coverage is more than {sample} away." if target.sampled else ""
    return f"Estimate: new coverage after about {counted(round(wait), 'more execution')}."
