"""Turn restrictions as pairs of arcs that may not follow each other.

A restriction via a way forbids a longer sequence of arcs. Each beginning of such a sequence gets a
one-way copy of its last arc, which only those who drove that beginning can enter. The copy thus
remembers where they came from, and the sequence's last turn is banned from the copy alone.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from epose.problem.instance import Id
from epose.roads.pieces import Piece
from epose.roads.ways import Restriction

Arcs = tuple[int, ...]


def apply_restrictions(
    restrictions: list[Restriction], pieces: list[Piece]
) -> tuple[list[Piece], np.ndarray]:
    """The pieces with any copies after them, and the banned pairs of arcs. (k, 2)"""
    if not restrictions:
        return pieces, np.empty((0, 2), np.int64)
    junctions = _Junctions(pieces)
    forbidden = {
        junctions.shortened(arcs) for rule in restrictions for arcs in junctions.forbidden(rule)
    }
    beginnings = sorted({arcs[:k] for arcs in forbidden for k in range(2, len(arcs))})
    copy_of = {arcs: 2 * number for number, arcs in enumerate(beginnings, len(pieces))}
    banned = {arcs for arcs in forbidden if len(arcs) == 2}
    banned |= set(_bans_around_copies(junctions, forbidden, copy_of))
    copies = [_copy(pieces, arcs[-1]) for arcs in beginnings]
    return pieces + copies, np.array(sorted(banned), np.int64).reshape(-1, 2)


class _Junctions:
    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.touching: dict[Id, list[int]] = defaultdict(list)  # outward arcs, legal or not
        self.of_way: dict[Id, list[int]] = defaultdict(list)
        for edge, piece in enumerate(pieces):
            self.touching[piece.nodes[0]].append(2 * edge)
            self.touching[piece.nodes[-1]].append(2 * edge + 1)
            self.of_way[piece.way.id].append(edge)

    def head(self, arc: int) -> Id:
        return self.pieces[arc // 2].nodes[0 if arc % 2 else -1]

    def way(self, arc: int) -> Id:
        return self.pieces[arc // 2].way.id

    def is_legal(self, arc: int) -> bool:
        return not (arc % 2 and self.pieces[arc // 2].oneway)

    def after(self, arc: int) -> list[int]:
        return list(filter(self.is_legal, self.touching[self.head(arc)]))

    def before(self, arc: int) -> list[int]:
        inward = (outward ^ 1 for outward in self.touching[self.head(arc ^ 1)])
        return list(filter(self.is_legal, inward))

    def forbidden(self, rule: Restriction) -> Iterator[Arcs]:
        for approach in self._approaches(rule):
            named = [
                arc
                for arc in self.touching[self.head(approach[-1])]
                if self.way(arc) == rule.to_way
            ]
            if self.way(approach[-1]) == rule.to_way:  # the same way leads both on and back
                turns_round = rule.kind.endswith("u_turn")
                named = [arc for arc in named if (arc == approach[-1] ^ 1) == turns_round]
            if rule.kind.startswith("no_"):
                yield from ((*approach, arc) for arc in named if self.is_legal(arc))
            # A relation whose way lies elsewhere is broken. One whose way is missing still binds.
            elif named or rule.to_way not in self.of_way:
                for k in range(1, len(approach) + 1):
                    allowed = approach[k : k + 1] or named
                    others = (arc for arc in self.after(approach[k - 1]) if arc not in allowed)
                    yield from ((*approach[:k], arc) for arc in others)

    def shortened(self, arcs: Arcs) -> Arcs:
        """Without a first arc that is the only way in. A copy would cut the original off."""
        while len(arcs) > 2 and self.before(arcs[1]) == [arcs[0]]:
            arcs = arcs[1:]
        return arcs

    def _approaches(self, rule: Restriction) -> Iterator[Arcs]:
        """The arcs from the rule's first way, through all that it goes via."""
        edges = self.of_way.get(rule.from_way, ())
        entries = filter(self.is_legal, (2 * edge + side for edge in edges for side in (0, 1)))
        for entry in entries:
            if isinstance(rule.via, tuple):
                yield from self._through(rule.via, rule.to_way, entry)
            elif self.head(entry) == rule.via:
                yield (entry,)

    def _through(self, via: tuple[Id, ...], to_way: Id, entry: int) -> Iterator[Arcs]:
        """Relations list their ways in any order, so the path is searched for."""
        paths: list[Arcs] = [(entry,)]
        seen = {entry // 2}
        for path in paths:  # a list that grows, as a queue
            onward = [arc for arc in self.after(path[-1]) if self.way(arc) in via]
            onward = [arc for arc in onward if arc // 2 not in seen]
            arrived = any(self.way(arc) == to_way for arc in self.touching[self.head(path[-1])])
            ends_here = arrived if to_way in self.of_way else not onward
            if ends_here and {self.way(arc) for arc in path[1:]} == set(via):
                yield path
            else:
                seen.update(arc // 2 for arc in onward)
                paths += [(*path, arc) for arc in onward]


def _bans_around_copies(
    junctions: _Junctions, forbidden: set[Arcs], copy_of: dict[Arcs, int]
) -> Iterator[tuple[int, int]]:
    """Of an arc and its copies, just the one for the longest beginning driven may be entered."""
    copies: dict[int, list[int]] = defaultdict(list)
    for beginning, copy in copy_of.items():
        copies[beginning[-1]].append(copy)
    entries: dict[Arcs, int] = {
        (arc,): arc for copied in copies for arc in junctions.before(copied)
    }
    for driven, current in (*entries.items(), *copy_of.items()):
        for arc in junctions.after(driven[-1]):
            endings = [(*driven[k:], arc) for k in range(len(driven))]
            right = next((copy_of[ending] for ending in endings if ending in copy_of), arc)
            for choice in (arc, *copies.get(arc, ())):
                if choice != right or not forbidden.isdisjoint(endings):
                    yield current, choice


def _copy(pieces: list[Piece], arc: int) -> Piece:
    piece = pieces[arc // 2]._replace(oneway=True, is_copy=True)
    if arc % 2:
        way = piece.way._replace(kmh=piece.way.kmh[::-1])
        return piece._replace(way=way, nodes=piece.nodes[::-1], shape=piece.shape[::-1])
    return piece
