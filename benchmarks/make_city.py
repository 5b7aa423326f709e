"""Write an invented city as OpenStreetMap XML: a clipped grid with one-way streets and turn bans.

python benchmarks/make_city.py 72 > city.osm    # 72 x 72 junctions, about 10,000 streets
"""

import itertools
import random
import sys


def city_xml(side: int, seed: int = 0) -> str:
    draw = random.Random(seed)
    cells = list(itertools.product(range(side), repeat=2))
    node = {cell: number for number, cell in enumerate(cells, 1)}
    lines = [
        f'<node id="{node[row, column]}" lat="{50 + (row + draw.uniform(-0.2, 0.2)) * 9e-4:.7f}" '
        f'lon="{8 + (column + draw.uniform(-0.2, 0.2)) * 14e-4:.7f}"/>'
        for row, column in cells
    ]
    ways_at: dict[int, list[int]] = {number: [] for number in node.values()}
    streets = itertools.product(cells, ((0, 1), (1, 0)))
    for way, ((row, column), (down, right)) in enumerate(streets, 1):
        # Beyond the edge the node is missing, as in a clipped extract.
        ends = node[row, column], node.get((row + down, column + right), 10**9 + way)
        line = column if down else row
        tags = {
            "highway": draw.choices(["residential", "service", "footway"], [98, 1, 1])[0],
            "name": f"{'Avenue' if down else 'Street'} {line + 1}",
            "oneway": {1: "yes", 4: "-1"}.get(line % 6, "no"),
        }
        content = [f'<nd ref="{end}"/>' for end in ends]
        content += [f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()]
        lines.append(f'<way id="{way}">{"".join(content)}</way>')
        for end in ends:
            ways_at.get(end, []).append(way)
    for via in draw.sample(sorted(ways_at), len(ways_at) // 8):
        from_way, to_way = draw.sample(ways_at[via], 2)
        lines.append(
            f'<relation id="{via}"><member type="way" ref="{from_way}" role="from"/>'
            f'<member type="node" ref="{via}" role="via"/>'
            f'<member type="way" ref="{to_way}" role="to"/>'
            f'<tag k="restriction" v="{draw.choice(["no_left_turn", "only_right_turn"])}"/>'
            "</relation>"
        )
    return '<?xml version="1.0"?>\n<osm version="0.6">\n' + "\n".join(lines) + "\n</osm>\n"


if __name__ == "__main__":
    sys.stdout.write(city_xml(int(sys.argv[1])))
