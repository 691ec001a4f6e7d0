"""Doubles a collection or a text again and again, since many bugs wait for some size."""

from typing import Any

from fuzzbridge import limits
from fuzzbridge.choices.record import Span
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate import relations
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_FIRST_LIMIT = 2000
_CHOICES_PER_SECOND = 400_000
_LEAST_PATIENCE = 0.004


class Growth(Stage):
    share, delay, stamina = 1.0, 0.02, 0.3

    def trials(self) -> Trials:
        context, parent = self.context, (yield from self.next_parent())
        if parent is None or context.random() < 0.3:
            # The corpus may hold only empty ones, which coverage likes as well as any.
            parent = parent_from((yield Trial([], invent=context.fresh.inventor(16))))
        if parent is None:
            return
        spans = [span for span in parent.collections if len(span.cuts) > 1]
        texts = [at for at in parent.texts if parent.choices[at]]
        if not (spans or texts):
            return
        part: Any = context.pick(
            spans if spans and (not texts or context.random() < 0.7) else texts
        )
        style, size = context.random(), 4 + int(context.random() * 12)
        most = min(_FIRST_LIMIT + _CHOICES_PER_SECOND * self.seconds(), limits.INPUT_BYTES)
        while size < most:
            try:
                choices = self._longer(parent, part, size, style)
            except OverflowError:
                return
            if choices is None or len(choices) > 4 * most:
                return
            started = self.runner.effort()
            execution = yield Trial(choices)
            # The next could take four times as long, or more.
            is_slow = self.runner.effort() - started > _LEAST_PATIENCE + self.seconds() / 8
            if execution.outcome is not None or is_slow:
                return
            size *= 3

    def _longer(
        self, parent: Parent, part: Span | int, size: int, style: float
    ) -> list[Choice] | None:
        choices: list[Any] = parent.choices.copy()
        if isinstance(part, int):
            text, domain = choices[part], parent.domains[part]
            start = int(style * 997 % 1 * len(text)) if style > 0.3 else 0
            end = start + 1 if style > 0.7 else len(text)
            added = text[start:end] * (size // (end - start))
            # Texts that are compared may need a long part in common.
            peers = [at for at in parent.texts[:8] if parent.domains[at] is domain]
            for at in peers if style * 31 % 1 < 0.3 else ():
                choices[at] = added + choices[at]
            if choices[part] is text:
                choices[part] = text[:end] + added + text[end:]
            return choices if size < 3 * getattr(domain, "longest", 0) else None
        cuts, series, context = part.cuts, part.series, self.context
        if series is None or size > 3 * series.most:
            return None
        count = int(min(size, series.most + 1 - len(cuts)))
        if style < 0.45:
            added = relations.continuation(context, parent, cuts, count)
        elif style < 0.7 or series.element is None:
            added = choices[cuts[0] : cuts[-1]] * max(1, count // (len(cuts) - 1))
        else:
            draw = series.element
            drawn = (context.generate(draw, context.fresh.inventor(10)) for _ in range(count))
            added = [choice for each in drawn if each for choice in (series.marker, *each)]
        choices[cuts[-1] : cuts[-1]] = added
        return choices
