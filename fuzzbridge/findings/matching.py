"""Whether a saved input still fails in the same way, though the code around it has changed."""

from pathlib import Path, PurePosixPath

from fuzzbridge.findings.finding import Failure, Frame
from fuzzbridge.findings.sources import source_of, without_names
from fuzzbridge.findings.stacks import is_in_project


def fails_alike(saved: Failure, now: Failure, root: Path, *, strictly: bool) -> bool:
    """Both come from one input. Unless `strictly`, the failing statement may have been edited.

    A known finding is matched strictly, since a wrong match would hide another bug.
    """
    if saved.identity == now.identity:
        return True
    if saved.kind == "memory" == now.kind:
        return saved.is_leak == now.is_leak
    if (saved.kind, saved.type, saved.label) != (now.kind, now.type, now.label):
        return False
    if (
        saved.cause
        and now.cause
        and not fails_alike(saved.cause, now.cause, root, strictly=strictly)
    ):
        return False
    if not saved.site:
        return _is_like_old_format(saved, now)
    if not (now.site and saved.site[0].code and now.site[0].code):
        return True
    if saved.kind == "timeout" and _overlap(saved, now):
        return True
    if any(_is_elsewhere(*pair, root) for pair in zip(saved.site, now.site, strict=False)):
        return False
    # A library's own statements and messages change from release to release.
    old, new = (_own_statement(each) for each in (saved, now))
    return (
        without_names(saved.site[0].code) == without_names(now.site[0].code)
        or (saved.kind == "exception" and saved.message == now.message != "")
        or (not is_in_project(saved.site[0].file) and old == new != "")
        or (not strictly and saved.site[0].function == now.site[0].function)
    )


def _own_statement(failure: Failure) -> str:
    return next((without_names(f.code) for f in failure.site if is_in_project(f.file)), "")


def _is_elsewhere(old: Frame, new: Frame, root: Path) -> bool:
    """Whether the statement that failed is where it was, and another one fails."""
    if not (old.code and new.code) or _key(old) == _key(new):
        return False
    source = source_of(str(root / old.file)) if is_in_project(old.file) else None
    return source is not None and source.holds(old.function, old.code)


def _key(frame: Frame) -> tuple[str, str, str]:
    return PurePosixPath(frame.file).name, frame.function, frame.code


def _overlap(saved: Failure, now: Failure) -> bool:
    """Whether samples of one hang were cut at different depths."""
    old, new = saved.site[0].function, now.site[0].function
    return old != new and (
        old in (frame.function for frame in now.frames)
        or new in (frame.function for frame in saved.frames)
    )


def _is_like_old_format(saved: Failure, now: Failure) -> bool:
    """Version 1 of the finding file has frames, but no site."""
    if saved.kind != "exception" or not (saved.frames and now.frames):
        return True
    old, new = saved.frames[-1], now.frames[-1]
    return saved.message == now.message or old.code == new.code or saved.type == "RecursionError"
