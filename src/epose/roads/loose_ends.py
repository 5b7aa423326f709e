"""Drawn centrelines often end on another line, or just short of it, without sharing a point."""

from collections import Counter

import numpy as np
import shapely

from epose.roads.globe import flattened

Line = list[tuple[float, float]]  # lat, lon

JOIN_METRES = 0.5


def join_loose_ends(lines: list[Line]) -> int:
    """Make each such end a point of the other line, in place. Returns how many there were."""
    drawn = [line for line in lines if len(line) > 1]
    uses = Counter(point for line in drawn for point in line)
    loose = [(k, end) for k, line in enumerate(drawn) for end in (0, -1) if uses[line[end]] == 1]
    points = np.array([point for line in drawn for point in line])
    if not loose or not (np.abs(points) <= (90, 180)).all():
        return 0
    origin = points[0]
    owners = np.arange(len(drawn)).repeat([len(line) for line in drawn])
    tree = shapely.STRtree(shapely.linestrings(flattened(points, origin), indices=owners))
    ends = shapely.points(flattened(np.array([drawn[k][end] for k, end in loose]), origin))
    joined = 0
    for found, other in tree.query(ends, "dwithin", JOIN_METRES).T.tolist():
        own, end = loose[found]
        point, target = drawn[own][end], drawn[other]
        if own == other or uses[point] > 1:
            continue
        corners = flattened(np.array(target), origin)
        gaps = shapely.distance(shapely.points(corners), ends[found])
        if gaps.min() <= JOIN_METRES:
            point = drawn[own][end] = target[gaps.argmin()]
        else:
            steps = shapely.linestrings(np.stack([corners[:-1], corners[1:]], axis=1))
            target.insert(shapely.distance(steps, ends[found]).argmin() + 1, point)
        uses[point] += 1
        joined += 1
    return joined
