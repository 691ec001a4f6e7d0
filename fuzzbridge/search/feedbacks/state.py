"""The state in which an execution leaves the objects whose methods it called again and again."""

from collections.abc import Hashable
from enum import Enum
from functools import cached_property

from fuzzbridge.instrument.plain import fields_of
from fuzzbridge.instrument.sites import Test
from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution

_FEWEST_CALLS = 3
_MOST_FIELDS = 16
_SMALL = 16
_SIZED = (list, dict, set, tuple, bytearray)


class State(Feedback):
    reads, worth, share, most = "trace", 0.4, 0.5, 400
    is_costly = True

    @cached_property
    def _data_fields(self) -> set[tuple[int, str]]:
        """Those with large numbers or the input's text, which would make every state a new one."""
        return set()

    def scores(self, execution: Execution) -> Scores:
        for site, receivers in execution.trace.noted(Test.RECEIVER) if execution.trace else ():
            is_repeated = (
                len(receivers) >= _FEWEST_CALLS and receivers[-1] is receivers[-_FEWEST_CALLS]
            )
            # An enum's member is a value, though hashing it calls a method.
            if is_repeated and not issubclass(type(receivers[-1]), Enum):
                fields = list(fields_of(receivers[-1]).items())[:_MOST_FIELDS]
                yield (
                    (
                        site,
                        *(
                            self._phase((site, name), value, len(receivers))
                            for name, value in fields
                        ),
                    ),
                    0,
                )

    def _phase(self, field: tuple[int, str], value: object, calls: int) -> Hashable:
        if type(value) is int:
            if abs(value) > max(_SMALL, calls):
                self._data_fields.add(field)
            return value > 0 if field in self._data_fields else min(value, _SMALL)
        if type(value) in _SIZED:
            return min(len(value), 4)  # type: ignore[arg-type]
        if type(value) is str:
            if value not in self.constants.values:
                self._data_fields.add(field)
            return field not in self._data_fields and value
        if issubclass(type(value), Enum):
            return vars(value)["_name_"]  # type: ignore[no-any-return]
        return value if type(value) is bool else value is None
