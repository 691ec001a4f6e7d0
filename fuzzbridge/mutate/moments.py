"""Moves dates and times as wholes, so that a day carries into the month and the year."""

import calendar
from datetime import datetime, timedelta
from typing import Any

from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent

_DAY, _SECOND = timedelta(days=1), timedelta(seconds=1)


def move(context: MutationContext, parent: Parent, choices: list[Any]) -> None:
    """One alone, to beside another, or several together, which keeps what lies between them."""
    moments, roll = parent.moments, context.random()
    one = context.pick(moments)
    old = one.read(choices)
    if roll < 0.12 and len(moments) > 1:
        # Each to an edge of its own, as at both ends of one year.
        year = _year(context, old.year)
        for each in moments:
            each.write(choices, _edge(context, year, old.month))
        return
    if roll < 0.45:
        step = _edge(context, _year(context, old.year), old.month) - old
        step = timedelta(step.days) if context.random() < 0.7 else step
    else:
        step = context.pick(moments).read(choices) - old if roll < 0.7 else timedelta()
        step += _gap(context, one.width)
    roll = context.random()
    for each in moments:
        moment = each.read(choices)
        if each is one or roll < 0.4 or (roll < 0.7 and (moment > old) == (roll < 0.55)):
            each.write(choices, moment + step)


def _gap(context: MutationContext, width: int) -> timedelta:
    numbers, random = context.fresh.dictionary.numbers, context.random
    count = context.pick(numbers) if numbers and random() < 0.4 else int(random() ** 3 * 400)
    unit = context.pick((_DAY, _DAY, 3600 * _SECOND, 60 * _SECOND, _SECOND)) if width > 3 else _DAY
    return (count + context.pick((0, 0, 1, -1))) * unit * context.pick((1, 1, -1))


def _year(context: MutationContext, year: int) -> int:
    """The same, or one near it, often a leap year."""
    if (roll := context.random()) >= 0.5:
        return year
    return year // 4 * 4 if roll < 0.35 else year + context.pick((1, -1, -year % 100))


def _edge(context: MutationContext, year: int, month: int) -> datetime:
    """Near either end of the year or of a month, often February."""
    month = context.pick((12, 12, 1, 2, 2, month, 1 + int(context.random() * 12)))
    end = datetime(year, month, 1) + _DAY * calendar.monthrange(year, month)[1] * (month > 1)
    return end + (int(context.random() ** 2 * 9) * context.pick((1, -1)) - context.random()) * _DAY
