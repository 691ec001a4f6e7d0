"""The claims that a subject's name and types suggest. A probe decides which are kept."""

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fuzzbridge.bridge.ghostwriter import inverse_names
from fuzzbridge.draft import hints
from fuzzbridge.draft.arguments import Argument, arguments_for
from fuzzbridge.draft.decisions import LeftOut
from fuzzbridge.draft.evidence import Evidence, evidence_of
from fuzzbridge.draft.sketch import Sketch
from fuzzbridge.draft.subjects import Subject, is_in_package, members_of
from fuzzbridge.harvest.calls import Observations

_LOSSLESS = re.compile(
    r"encode|dump|seriali[sz]e|quote|escape|pack|pickle|compress|encrypt|marshal|^to_?[a-z0-9]+$"
)
_SETTLING = re.compile(
    r"normali[sz]|canonical|saniti[sz]e|slugify|dedup|^uniq|^sort|simplify|^(clean|tidy|strip|trim)$"
)
# Those that the ghostwriter does not know.
_INVERSES = (
    (r"(.*)(?:format|unparse|render|serialize|serialise|stringify)(.*)", "{}parse{}"),
    (r"(.*)dump(.*)", "{}load{}"),
    (r"as(_.+)", "from{}"),
    (r"(?:to|as)_?(?:str|string|text)", "parse"),
)
_READER, _WRITER = re.compile("parse|loads"), re.compile("seriali[sz]e|dumps|unparse")
_SAME = "SAME"


@dataclass
class Guess:
    sketch: Sketch
    tolerance: float
    """The share of the accepted random values on which it may fail, and still be what is meant."""
    trusts_random: bool = True
    """Otherwise only the values of the project's tests count in its favour."""


class Properties:
    def __init__(self, subjects: Sequence[Subject], observations: Observations) -> None:
        self._subjects, self._observations = subjects, observations
        self._evidence: dict[Subject, Evidence] = {}
        self.narrow: set[Subject] = set()
        """Those that bear only the narrower strategies."""

    def evidence(self, subject: Subject) -> Evidence:
        if subject not in self._evidence:
            self._evidence[subject] = evidence_of(subject, self._observations)
        return self._evidence[subject]

    def only_raises(self, subject: Subject) -> Sketch:
        sketch = Sketch(subject, "raises_only_what_it_documents")
        call = self._call(sketch, subject)
        if inspect.iscoroutinefunction(subject.function):
            sketch.imports.add("import asyncio")
            call = f"asyncio.run({call})"
        sketch.body.append(call)
        return sketch

    def attributes(self, subject: Subject) -> Sketch | None:
        """Reading what an instance shows of itself."""
        kinds = (property, cached_property)
        names = [name for name, each in members_of(subject).items() if isinstance(each, kinds)]
        shown = [n for n in ("str", "repr") if _defines(subject, f"__{n}__")]
        if not (names or shown):
            return None
        sketch = Sketch(subject, "attributes_can_be_read")
        sketch.body.append(f"result = {self._call(sketch, subject)}")
        sketch.body += [f"{name}(result)" for name in shown]
        sketch.body += [f"_ = result.{name}" for name in names]
        return sketch

    def idempotence(self, subject: Subject) -> Iterator[Guess]:
        is_named = _SETTLING.search(subject.name) or "idempotent" in subject.docstring.lower()
        if is_named and not subject.is_class and self._input(subject):
            sketch = Sketch(subject, "is_idempotent")
            function, value = sketch.refer(subject), self._draw_input(sketch, subject)
            sketch.body.append(f"checks.idempotent({function}, {value}, equality={_SAME})")
            yield Guess(sketch, 0.2)

    def round_trips(self, reader: Subject) -> Iterator[Guess]:
        """The likeliest first."""
        if not self._input(reader):
            return
        for writer in self._writers.get(reader.name, ()):
            if writer is reader or not _are_related(writer, reader):
                continue
            written, is_lossless = self._input(writer), bool(_LOSSLESS.search(writer.name))
            if not is_lossless and reader.name in (f"de{writer.name}", f"un{writer.name}"):
                # A change of style, such as case or indentation, is seldom promised back.
                continue
            # Of two types that are written alike, only one can come back.
            is_typed = written and written.tolerance and not hints.is_union(written.hint)
            if is_typed and (is_lossless or "format" in writer.name):
                sketch = Sketch(reader, f"undoes_{writer.name}")
                value = self._draw_input(sketch, writer)
                yield Guess(_checking(sketch, sketch.refer(writer), value), 0.35)
            # What is formatted for people is often rounded, which few texts would show.
            if not (is_typed and "format" in writer.name):
                yield self._stable(reader, writer)
        for writer in self._subjects if _READER.match(reader.name) else ():
            if _WRITER.fullmatch(writer.name) and not writer.owner and _are_related(writer, reader):
                if writer not in self._writers.get(reader.name, ()):
                    yield self._stable(reader, writer)
                yield self._settling(reader, writer)
        makes_instances = reader.is_class or "parse" in reader.name or "from" in reader.name
        if makes_instances and (text := self._input(reader)) and text.strategy == "st.text()":
            guess = self._stable(reader, None)
            guess.tolerance, guess.trusts_random = 0, reader.is_class
            yield guess

    def _stable(self, reader: Subject, writer: Subject | None) -> Guess:
        """What the reader has made is a value that the writer must be able to write."""
        sketch = Sketch(reader, f"undoes_{writer.name if writer else 'str'}")
        written = sketch.refer(writer) if writer else "str"
        call = f"{sketch.refer(reader)}({self._draw_input(sketch, reader)})"
        sketch.body.append(f"result = {call}")
        return Guess(_checking(sketch, written, "result"), 0.1)

    def _settling(self, reader: Subject, writer: Subject) -> Guess:
        """For results that cannot be compared, such as the nodes of a tree."""
        sketch = Sketch(reader, f"and_{writer.name}_settle")
        read, write, text = (
            sketch.refer(reader),
            sketch.refer(writer),
            self._draw_input(sketch, reader),
        )
        sketch.body.append(f"checks.idempotent(lambda result: {write}({read}(result)), {text})")
        return Guess(sketch, 0)

    @cached_property
    def _writers(self) -> dict[str, list[Subject]]:
        """By the name that an inverse would have."""
        writers: dict[str, list[Subject]] = {}
        for subject in self._subjects:
            matches = ((re.fullmatch(own, subject.name), inverse) for own, inverse in _INVERSES)
            more = [inverse.format(*match.groups()) for match, inverse in matches if match]
            for name in dict.fromkeys([*inverse_names(subject.name), *more]):
                writers.setdefault(name, []).append(subject)
        return writers

    def _arguments(self, subject: Subject, *, has_input: bool = True) -> list[Argument]:
        evidence, is_narrow = self.evidence(subject), subject in self.narrow
        return arguments_for(subject, evidence, is_narrow=is_narrow, has_input=has_input)

    def _input(self, subject: Subject) -> Argument | None:
        """Its one required argument, if that is all it needs."""
        try:
            needed = [each for each in self._arguments(subject) if not each.is_option]
        except LeftOut:
            return None
        is_plain = (
            len(needed) == 1 and needed[0].parameter.kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD
        )
        return needed[0] if is_plain and not subject.owner else None

    def _draw_input(self, sketch: Sketch, subject: Subject) -> str:
        argument = self._input(subject)
        assert argument is not None
        return sketch.draw([argument], self.evidence(subject))[0]

    def _call(self, sketch: Sketch, subject: Subject) -> str:
        function, arguments = sketch.refer(subject), self._arguments(subject)
        if (owner := subject.owner) is not None:
            made_of = self._arguments(owner, has_input=all(each.is_option for each in arguments))
            needed = [each for each in made_of if not each.is_option]
            spelled = sketch.draw(needed, self.evidence(owner))
            function = f"{sketch.refer(owner)}({', '.join(spelled)}).{subject.name}"
        return f"{function}({', '.join(sketch.draw(arguments, self.evidence(subject)))})"


def _checking(sketch: Sketch, writer: str, value: str) -> Sketch:
    reader = sketch.refer(sketch.subject)
    sketch.body.append(f"checks.round_trip({writer}, {reader}, {value}, equality={_SAME})")
    return sketch


def _are_related(writer: Subject, reader: Subject) -> bool:
    homes = [each.path.rpartition(".")[0] for each in (writer, reader)]
    return writer.module == reader.module and (homes[0] == homes[1] or not homes[1])


def _defines(subject: Subject, method: str) -> bool:
    member: Any = getattr(subject.value, method)
    return inspect.isfunction(member) and is_in_package(member, subject.package)
