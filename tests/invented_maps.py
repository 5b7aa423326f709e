"""Small maps for tests. Node 1 is the south-west corner of a grid that is numbered by rows."""

import json
from itertools import pairwise
from pathlib import Path
from xml.sax.saxutils import quoteattr

from epose.roads.profiles import profile_named
from epose.roads.sources import file_network, map_format


def place(node, side=3):
    row, column = divmod(node - 1, side)
    return round(47 + row / 1000, 7), round(9 + column * 0.0015, 7)


def grid_ways(side=3):
    """Each way is named by its two nodes, as 45 or 1213."""
    pairs = [(node, node + 1) for node in range(1, side**2) if node % side]
    pairs += [(node, node + side) for node in range(1, side**2 - side + 1)]
    return {int(f"{a}{b}"): [a, b] for a, b in pairs}


def osm_text(way_tags=None, node_tags=None, rules=(), side=3, ways=None):
    """A rule is (from way, via node or list of via ways, to way, tags or the restriction)."""

    def tagged(tags):
        return "".join(f"<tag k={quoteattr(k)} v={quoteattr(v)}/>" for k, v in tags.items())

    parts = []
    for node in range(1, side**2 + 1):
        lat, lon = place(node, side)
        tags = tagged((node_tags or {}).get(node, {}))
        parts.append(f'<node id="{node}" lat="{lat}" lon="{lon}">{tags}</node>')
    for way, nodes in (ways or grid_ways(side)).items():
        tags = {"highway": "residential"} | (way_tags or {}).get(way, {})
        refs = "".join(f'<nd ref="{node}"/>' for node in nodes)
        parts.append(f'<way id="{way}">{refs}{tagged(tags)}</way>')
    for number, (before, via, after, tags) in enumerate(rules, 1):
        vias = [("way", way) for way in via] if isinstance(via, list) else [("node", via)]
        members = [("way", before, "from"), *((*v, "via") for v in vias), ("way", after, "to")]
        listed = "".join('<member type="{}" ref="{}" role="{}"/>'.format(*m) for m in members)
        tags = {"restriction": tags} if isinstance(tags, str) else tags
        parts.append(f'<relation id="{number}">{listed}{tagged(tags)}</relation>')
    return '<osm version="0.6">\n' + "\n".join(parts) + "\n</osm>\n"


def geojson_text(*lines):
    """Each line is its nodes, or its (lon, lat) points, and its properties."""
    features = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": {
                "type": "LineString",
                "coordinates": [place(p)[::-1] if isinstance(p, int) else p for p in points],
            },
        }
        for points, properties in lines
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def network_of(source, profile="car"):
    """From a file, or from a map's text."""
    if isinstance(source, str):
        Path("map").write_text(source, "utf-8")
        source = Path("map")
    return file_network(source, map_format(source.read_bytes()[:4096]), profile_named(profile))


def steps_of(network):
    """Each move between neighbouring points that is allowed, in the grid's node numbers."""
    node_at = {place(node): node for node in range(1, 10)}
    steps = []
    for piece in network.pieces:
        points = [node_at.get(tuple(point), tuple(point)) for point in piece.shape.tolist()]
        forward = list(pairwise(points))
        steps += forward + [step[::-1] for step in forward if not piece.oneway]
    return sorted(steps, key=str)
