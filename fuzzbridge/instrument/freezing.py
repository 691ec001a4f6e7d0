"""Keeps the collector off what a worker has imported.

A collection would copy each page that the worker shares with the fork server. What is frozen is
also hidden, so it is thawed for code that looks.
"""

import gc
from typing import Any

_get_objects, _get_referrers = gc.get_objects, gc.get_referrers


def thaw_on_demand() -> None:
    vars(gc).update(get_objects=_all_objects, get_referrers=_all_referrers)


def stay_frozen() -> None:
    vars(gc).update(get_objects=_get_objects, get_referrers=_get_referrers)


def unfrozen_objects() -> list[Any]:
    return _get_objects()


def _all_objects(generation: int | None = None) -> list[Any]:
    gc.unfreeze()
    return _get_objects(generation)


def _all_referrers(*objects: Any) -> list[Any]:
    gc.unfreeze()
    return [each for each in _get_referrers(*objects) if each is not objects]
