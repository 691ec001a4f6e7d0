"""Prints lines that may hold users' text."""

import click


def say(line: str, *, err: bool = False) -> None:
    from fuzzbridge.report.escaping import log_line

    click.echo(log_line(line), err=err)


def warn(remarks: list[str]) -> None:
    for remark in dict.fromkeys(remarks):
        say(remark, err=True)
