"""Rewrites a text that is drawn one character at a time, as `from_regex` draws it."""

from dataclasses import dataclass
from itertools import takewhile

from fuzzbridge.choices.domains import Texts
from fuzzbridge.choices.record import Series
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent


@dataclass
class _Piece:
    """One text leaf, or a collection of single characters."""

    start: int
    end: int
    text: str
    domain: Texts
    series: Series | None = None


def respell(
    context: MutationContext, parent: Parent, choices: list[Choice], have: str, want: str
) -> bool:
    """Walk the pieces along `have`, and give each as much of `want` as it can hold."""
    if len(choices) != len(parent.choices):
        return False
    pieces = [piece for piece in _pieces(parent) if piece.text and piece.text in have]
    if context.random() < 0.3:
        pieces = pieces[int(context.random() * len(pieces)) :]
    edits: list[tuple[_Piece, str]] = []
    read = written = 0
    for piece in pieces:
        found = have.find(piece.text, read)
        if found < 0:
            continue
        # What lies between two pieces is literal text of the pattern.
        literal = have[read:found]
        written = (
            want.find(literal, written) + len(literal) if literal in want[written:] else written
        )
        most = int(min(piece.series.most, len(want))) if piece.series else piece.domain.longest
        taken = "".join(takewhile(piece.domain.alphabet.__contains__, want[written:][:most]))
        if len(taken) >= (piece.series.fewest if piece.series else piece.domain.shortest):
            edits.append((piece, taken))
        read, written = found + len(piece.text), written + len(taken)
    for piece, text in reversed(edits):
        spelled: list[Choice] = [text]
        if piece.series:
            markers: list[Choice] = (
                [] if piece.series.fewest == piece.series.most else [piece.series.marker]
            )
            spelled = [choice for character in text for choice in (*markers, character)]
        choices[piece.start : piece.end] = spelled
    return any(piece.text != text for piece, text in edits)


def _pieces(parent: Parent) -> list[_Piece]:
    leaves = {at: domain for at in parent.texts if isinstance(domain := parent.domains[at], Texts)}
    if not any(domain.longest == 1 for domain in leaves.values()):
        return []
    pieces = []
    for span in parent.collections:
        places = [cut - 1 for cut in span.cuts[1:]]
        is_short = places and span.cuts[-1] - span.cuts[0] <= 2 * len(places)
        if is_short and all(at in leaves and leaves[at].longest == 1 for at in places):
            text = "".join(str(parent.choices[at]) for at in places)
            pieces.append(_Piece(span.cuts[0], span.cuts[-1], text, leaves[places[0]], span.series))
            for at in places:
                del leaves[at]
    pieces += [_Piece(at, at + 1, str(parent.choices[at]), domain) for at, domain in leaves.items()]
    return sorted(pieces, key=lambda piece: piece.start)
