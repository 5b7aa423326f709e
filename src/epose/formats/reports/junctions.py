"""What a street route does at each junction, in a driver's words."""

from collections.abc import Iterator
from itertools import pairwise

from epose.problem.instance import ArcInstance
from epose.problem.solution import Step

_STRAIGHT = 35.0  # degrees to either side
_SHARP = 140.0


class Junctions:
    def __init__(self, instance: ArcInstance) -> None:
        assert instance.streets is not None
        self.streets, self.network = instance.streets, instance.network

    def instructions(self, trip: list[Step]) -> Iterator[tuple[str, str] | None]:
        """Per step, an instruction and its street; None where the last instruction still holds."""
        names, on_ring = self.streets.names, self.streets.roundabout
        for at, (arc, serving) in enumerate(trip):
            name, edge = names[arc // 2], arc // 2
            if at == 0:
                compass = ("north", "east", "south", "west")
                yield f"head {compass[round(self.streets.bearings[arc] / 90) % 4]}", name
                continue
            before, was_serving = trip[at - 1]
            if on_ring[edge] and not on_ring[before // 2]:
                yield self._round_the_ring(trip, at)
            elif on_ring[before // 2]:
                words = "stay on the roundabout" if on_ring[edge] else "leave the roundabout"
                is_said = not on_ring[edge] and self._was_announced(trip, at)
                yield (
                    None if serving == was_serving and (on_ring[edge] or is_said) else (words, name)
                )
            else:
                words, is_choice = self._turn(before, arc)
                goes_on = serving == was_serving and name == names[before // 2]
                yield None if goes_on and not is_choice else (words, name)

    def _was_announced(self, trip: list[Step], at: int) -> bool:
        """Whether the instruction that holds at this exit is the one that named it."""
        first = at - 1
        while first and self.streets.roundabout[trip[first].arc // 2]:
            first -= 1
        is_entered = not self.streets.roundabout[trip[first].arc // 2]
        return is_entered and len({step.serving for step in trip[first + 1 : at]}) == 1

    def _round_the_ring(self, trip: list[Step], at: int) -> tuple[str, str]:
        names, on_ring, exits = self.streets.names, self.streets.roundabout, 0
        for (before, _), (arc, _) in pairwise(trip[k] for k in range(at, len(trip))):
            exits += any(not on_ring[other // 2] for other in self._exits(before))
            if not on_ring[arc // 2]:
                return f"roundabout, exit {exits}", names[arc // 2]
        return "enter the roundabout", names[trip[at].arc // 2]

    def _turn(self, before: int, after: int) -> tuple[str, bool]:
        """The words for it, and whether a driver needs them to stay on the route."""
        street = self.streets.turns.street
        if street[before // 2] == street[after // 2]:
            return "U-turn", True
        own = street[before // 2], street[after // 2]
        angle = self._angle(before, after)
        others = [self._angle(before, a) for a in self._exits(before) if street[a // 2] not in own]
        if abs(angle) > _STRAIGHT:
            side = "right" if angle > 0 else "left"
            return "sharp " * (abs(angle) > _SHARP) + side, bool(others)
        if forks := [other for other in others if abs(other) <= _STRAIGHT]:
            if angle > max(forks):
                return "keep right", True
            if angle < min(forks):
                return "keep left", True
        return "straight on", False

    def _angle(self, before: int, after: int) -> float:
        """Degrees to the right."""
        bearings = self.streets.bearings
        return (bearings.item(after) - bearings.item(before ^ 1)) % 360 - 180

    def _exits(self, arc: int) -> list[int]:
        return self.network.arcs_from[self.network.heads.item(arc)]
