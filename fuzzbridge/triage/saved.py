"""Replays a saved finding, and says what has become of it."""

import math
from dataclasses import dataclass, replace

from fuzzbridge.choices.current_input import Input
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Failure, Finding, Tree
from fuzzbridge.findings.matching import fails_alike
from fuzzbridge.findings.results import FindingStatus
from fuzzbridge.findings.values.comparison import Part, other_parts
from fuzzbridge.replay.jobs import Reencode, Replay, Tries
from fuzzbridge.triage.leaks import find_leak
from fuzzbridge.triage.verdicts import Case, Judge, Verdict
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Routine
from fuzzbridge.workers.process import Worker

_USUAL_PROOF = Tries(fewest=3, most=20, seconds=0.2)
_KNOWN_HANG_SECONDS = 1.0
_RISK = 0.001
"""Of calling an intermittent bug fixed while it is there."""


@dataclass
class Rechecked:
    status: FindingStatus
    """Before any known mark is applied."""
    verdict: Verdict
    failure: Failure | None = None
    """How it fails now, if that is still the saved way."""
    remark: str = ""


def limits_for(finding: Finding, limits: Limits) -> Limits:
    timeout, memory = finding.limits(limits.timeout, limits.memory)
    failure = finding.failure
    if failure.kind == "timeout" and finding.known is not None:
        # To see it stuck in the same place is enough.
        return Limits(timeout, memory, False, frozenset([failure.identity]), _KNOWN_HANG_SECONDS)
    return Limits(timeout, memory, warms_up=failure.kind != "timeout")


def can_share_a_process(finding: Finding) -> bool:
    failure = finding.failure
    return failure.kind == "exception" and not (finding.history or failure.late)


def recheck(judge: Judge, finding: Finding, worker: Worker | None = None) -> Routine[Rechecked]:
    """In a clean process, or in `worker`, which may have replayed others."""
    verdict = yield from _replay(judge, finding, worker)
    root, is_known = judge.root, finding.known is not None
    alike = (
        f for f in verdict.failures if fails_alike(finding.failure, f, root, strictly=is_known)
    )
    if failure := verdict.showing(finding.failure.identity) or next(alike, None):
        return Rechecked("failing", verdict, failure)
    match verdict.outcome:
        case "passes":
            return Rechecked("fixed", verdict)
        case "stale":
            return Rechecked("stale", verdict)
        case "rejected":
            remark = "A filter or assume() rejects it now, which does not show that it is fixed."
            return Rechecked("stale", verdict, remark=remark)
        case "fails":
            remark = (
                f"It fails in another way now ({verdict.failures[0].type}), so it is not fixed."
            )
        case "skipped":
            remark = f"It was skipped, and so not replayed: {verdict.reason}"
        case _:
            remark = f"It could not be replayed: {verdict.reason}"
    return Rechecked("failing", verdict, remark=remark)


def _proof(finding: Finding) -> Tries:
    """How often it must pass."""
    if finding.rate is None:
        return Tries() if finding.history else _USUAL_PROOF
    failures, tries = finding.rate
    # The true rate may well be half of the measured one.
    count = math.ceil(math.log(_RISK) / math.log(1 - failures / tries / 2))
    return Tries(count, count)


def _replay(judge: Judge, finding: Finding, worker: Worker | None) -> Routine[Verdict]:
    """The saved values count for more than the saved choices."""
    case, limits, tries = Case.of(finding), limits_for(finding, judge.limits), _proof(finding)
    if finding.failure.is_leak:
        leak = yield from find_leak(judge, case, finding.memory or limits.memory)
        if leak.outcome != "passes":
            return leak

    def attempt(case: Case) -> Routine[Verdict]:
        if worker is not None and worker.is_alive:
            return (yield from judge.replay(worker, case, Replay("", (), tries=tries), limits))
        return (yield from judge.verdict(case, tries, limits=limits, alone=False))

    def changed(verdict: Verdict) -> dict[Part, Tree]:
        is_whole = len(verdict.inputs) == len(case.inputs) and not verdict.needs_watching
        if verdict.outcome not in ("passes", "fails", "rejected") or not is_whole:
            return {}
        return other_parts(saved, verdict.call, cut_short=verdict.outcome != "passes")

    saved = judge.pool.redactor.call(finding.call)
    verdict = yield from attempt(case)
    # A crash may be saved before its values are known.
    if saved == Call() or not (parts := changed(verdict)):
        return verdict
    are_incidental = yield from _are_incidental(parts, verdict, judge, case, limits)
    if are_incidental and not any(map(_is_hash, parts.values())):
        return verdict
    reencoder = worker if worker and worker.is_alive else (yield from judge.used(case))
    result = yield from judge.ask(reencoder, Reencode(finding.target, saved), limits)
    if result.stopped:
        return replace(verdict, outcome="cut", failures=[], reason=result.trouble)
    if (choices := result.running.choices if result.running else result.value) is not None:
        inputs = [*case.inputs[:-1], Input(finding.target, choices)]
        if not changed(again := (yield from attempt(replace(case, inputs=inputs)))):
            return again
    elif are_incidental:
        # No choices make the saved number, so it is no sample.
        return verdict
    return replace(verdict, outcome="stale")


def _are_incidental(
    parts: dict[Part, Tree], verdict: Verdict, judge: Judge, case: Case, limits: Limits
) -> Routine[bool]:
    """Whether they differ in each process, and no choice decides them: an address, or a seed.

    A sample from a set of objects differs in each process too, but it is the input.
    """
    repeat = yield from judge.verdict(replace(case, may_fork=False), limits=limits, alone=False)
    if repeat.call == Call() or not parts.keys() <= other_parts(verdict.call, repeat.call).keys():
        return False
    worker, (target, choices) = (yield from judge.used(case)), verdict.inputs[-1]

    def call_of(choices: list[Choice]) -> Routine[Call]:
        alone = Case([Input(target, choices)], launch=case.launch)
        return (yield from judge.replay(worker, alone, Replay("", ()), limits)).call

    first = yield from call_of(choices)
    fresh = other_parts(first, (yield from call_of(choices))) if worker.is_alive else {}
    steady = [part for part, tree in parts.items() if part not in fresh and not _is_hash(tree)]
    enclosing = {part[:depth] for part in steady for depth in range(1, len(part) + 1)}
    for at, choice in enumerate(choices):
        if steady and worker.is_alive:
            other = yield from call_of([*choices[:at], _beside(choice), *choices[at + 1 :]])
            # A flag that ends a list takes what is in it away, without deciding it.
            decided = set(steady) if type(choice) is bool else enclosing
            if other != Call() and not decided.isdisjoint(other_parts(first, other)):
                return False
    return worker.is_alive and first != Call()


def _beside(choice: Choice) -> Choice:
    match choice:
        case bool():
            return not choice
        case str():
            return choice[1:] if choice else "0"
        case bytes():
            return choice[1:] if choice else b"0"
    return abs(choice - 1)


def _is_hash(tree: Tree) -> bool:
    """It may be of an address and of the input together."""
    return type(tree) is int and abs(tree) > 2**32
