"""In a worker: the jobs that import the modules to be drafted."""

import itertools
import sys
import warnings

from hypothesis.errors import SmallSearchSpaceWarning

from fuzzbridge.bridge.ghostwriter import warm_up
from fuzzbridge.draft.document import document
from fuzzbridge.draft.drafter import Drafter
from fuzzbridge.draft.subjects import subjects_of
from fuzzbridge.harvest.calls import Function
from fuzzbridge.workers.jobs import Draft, Survey
from fuzzbridge.workers.link import Link


def serve(job: Survey | Draft, link: Link) -> frozenset[Function] | str:
    warnings.simplefilter("ignore")
    # Such a strategy makes one value, and the warning fails a project that forbids warnings.
    warnings.simplefilter("error", SmallSearchSpaceWarning)
    # As pytest will for the drafted file.
    home = next(folder for folder in job.output.parents if not (folder / "__init__.py").exists())
    sys.path.insert(0, str(home))
    subjects = subjects_of(job.modules)
    if isinstance(job, Survey):
        return frozenset(subject.key for subject in subjects if subject.key)

    warm_up()
    calls = itertools.count()

    def send(event: object) -> None:
        nonlocal calls
        # Each candidate's first call gets longer, since it may load a grammar or a table.
        calls = itertools.count()
        link.current.clear()
        link.send(event)

    def before_call() -> None:
        link.current.publish([], next(calls))

    Drafter(subjects, job.observations, job.decisions, send, before_call).run()
    return document(
        job.modules, [test for each in job.decisions.made.values() for test in each.tests]
    )
