"""From street maps to legal routes."""

import json
import sys
from pathlib import Path

import networkx
import numpy as np
import osmium
import osmnx
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from make_city import city_xml
from raw_map import RawMap
from scipy.sparse.csgraph import dijkstra
from support import EXAMPLES, read_text, seeds

import epose
from epose.problem.arc_paths import VertexNetwork
from epose.tasks.distances import matrix_from_rows
from epose.tasks.shortest_paths import distance_rows

VILLAGE = EXAMPLES / "village.osm"
SQUARE = [[9, 47], [9.001, 47], [9.001, 47.001], [9, 47.001], [9, 47]]


def metres_to_serve(instance):
    return instance.cost[instance.required].sum()


def lines_as_geojson(*lines):
    features = [
        {
            "type": "Feature",
            "properties": tags,
            "geometry": {"type": "LineString", "coordinates": line},
        }
        for line, tags in lines
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "options", [[], ["--max-length", 4000, "--both-sides"], ["--method", "sahid"]]
)
def test_routes_are_legal_and_complete_on_the_raw_map(seed, options, cli):
    Path("city.osm").write_text(city_xml(7, seed))
    outputs = ["--out", "x.geojson", "--out", "x.json"]
    assert cli("solve", "city.osm", "--iterations", 100, *outputs, *options)[0] == 0
    assert RawMap("city.osm").judge("x.geojson", "x.json") > 60
    costs = [route["cost"] for route in json.loads(Path("x.json").read_text())["routes"]]
    assert max(costs) <= 4000 if "--max-length" in options else len(costs) == 1


def test_the_judge_notices_an_ignored_restriction(cli):
    Path("strict.osm").write_text(city_xml(7))
    Path("free.osm").write_text(city_xml(7).replace("restriction", "note"))
    cli("solve", "free.osm", "--iterations", 100, "--out", "x.geojson", "--out", "x.json")
    with pytest.raises(AssertionError, match="forbidden turn"):
        RawMap("strict.osm").judge("x.geojson", "x.json")


def test_unreachable_streets_and_the_chosen_depot_are_reported(cli):
    _, summary, notes = cli(
        "solve", VILLAGE, "--iterations", 100, "--out", "x.json", "--out", "x.csv"
    )
    (street,) = json.loads(Path("x.json").read_text())["unreachable"]
    assert street["name"] == "Bypass Link"
    assert f"Bypass Link: {street['length']:.0f} m" in summary
    assert "central junction" in notes
    assert "Pond Close,serve" in Path("x.csv").read_text("utf-8")
    assert "Pond Close,drive" in Path("x.csv").read_text("utf-8")


def test_the_depot_snaps_to_a_junction_and_a_far_one_is_refused():
    instance = epose.read(VILLAGE, depot="46.9990,9.0034")
    assert instance.ids[instance.depot] == 22
    with pytest.raises(epose.InputError, match="from the nearest street"):
        epose.read(VILLAGE, depot=(9.0, 47.0))


def test_choosing_what_to_serve():
    whole = epose.read(VILLAGE)
    two_way = whole.cost[whole.required & ~whole.oneway].sum()
    assert metres_to_serve(epose.read(VILLAGE, both_sides=True)) == pytest.approx(
        metres_to_serve(whole) + two_way
    )
    assert epose.read(VILLAGE, roads="service").size == 1
    assert epose.read(VILLAGE, area=shapely.box(9.002, 46.999, 9.005, 46.9997)).size == 1


def test_a_roundabout_is_driven_one_way_and_demand_may_be_an_attribute():
    instance = read_text(
        lines_as_geojson((SQUARE, {"junction": "roundabout", "Bins": 8})), demand="bins"
    )
    result = epose.solve(instance, iterations=100)
    result.save("x.geojson")
    line = json.loads(Path("x.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert shapely.LinearRing(line).is_ccw
    assert (result.cost, result.routes[0].load) == pytest.approx((374.06, 8), abs=0.01)


def test_a_short_way_round_the_block_beats_a_u_turn():
    block = [[9 + (x - 9) / 4, 47 + (y - 47) / 4] for x, y in SQUARE]
    lines = ([[8.99, 47], [9, 47]], {}), (block, {"highway": "service"})
    result = epose.solve(read_text(lines_as_geojson(*lines), depot="47,8.99"), iterations=100)
    assert result.cost == pytest.approx(2 * metres_to_serve(result.instance) + 374.06 / 4, abs=0.01)


def test_every_source_gives_the_same_streets():
    expected = metres_to_serve(epose.read(VILLAGE))
    with osmium.SimpleWriter("village.pbf") as writer:
        for item in osmium.FileProcessor(VILLAGE):
            writer.add(item)
    graph = osmnx.graph_from_xml(VILLAGE, simplify=False)
    graph = osmnx.simplify_graph(graph, edge_attrs_differ=["osmid"])
    osmnx.save_graphml(graph, "village.graphml")
    graphs = [
        epose.read("village.graphml"),
        *map(epose.from_graph, (graph, osmnx.convert.to_undirected(graph))),
    ]
    for instance in (epose.read(Path("village.pbf").rename("no-extension")), *graphs):
        assert metres_to_serve(instance) == pytest.approx(expected)
    assert all("no turn restrictions" in instance.notes[0] for instance in graphs)


def test_a_graph_without_places_is_refused():
    with pytest.raises(epose.InputError, match="attributes x"):
        epose.from_graph(networkx.path_graph(3))


def test_a_missing_extra_is_named(monkeypatch, cli):
    monkeypatch.setitem(sys.modules, "osmium", None)
    monkeypatch.delitem(sys.modules, "epose.roads.osm", raising=False)
    status, _, errors = cli("solve", VILLAGE)
    assert status == 2
    assert "maps extra" in errors


def tiny_map(ways, rules=(), barrier=None):
    places = {1: (47, 9), 2: (47.001, 9), 3: (47, 9.001), 4: (46.999, 9)}
    parts = [
        f'<node id="{k}" lat="{lat}" lon="{lon}">'
        + '<tag k="barrier" v="bollard"/>' * (k == barrier)
        + "</node>"
        for k, (lat, lon) in places.items()
    ]
    for k, (a, b) in enumerate(ways, 1):
        parts.append(
            f'<way id="{k}"><nd ref="{a}"/><nd ref="{b}"/><tag k="highway" v="residential"/></way>'
        )
    for k, (before, kind, after) in enumerate(rules, 1):
        members = {"from": ("way", before), "via": ("node", 1), "to": ("way", after)}
        listed = "".join(
            f'<member type="{t}" ref="{r}" role="{role}"/>' for role, (t, r) in members.items()
        )
        parts.append(f'<relation id="{k}">{listed}<tag k="restriction" v="{kind}"/></relation>')
    return f'<osm version="0.6">{"".join(parts)}</osm>'


@pytest.mark.parametrize("method", ["search", "sahid"])
@pytest.mark.parametrize(
    ("ways", "rules", "routes"),
    [
        ([(1, 2), (2, 3), (1, 3)], [(1, "no_u_turn", 1), (3, "no_left_turn", 1)], 1),
        ([(1, 2), (1, 3)], [(1, "no_left_turn", 2)], 1),
        ([(1, 2), (1, 3)], [(1, "no_left_turn", 2), (2, "no_right_turn", 1)], 2),
    ],
)
def test_restrictions_at_the_depot_leave_no_street_out(ways, rules, routes, method):
    result = epose.solve(read_text(tiny_map(ways, rules), depot=1), method=method, iterations=300)
    assert (result.instance.size, len(result.routes)) == (len(ways), routes)


def test_a_stated_path_may_not_take_a_forbidden_turn():
    instance = read_text(tiny_map([(1, 2), (1, 3)], [(1, "no_left_turn", 2)]), depot=1)
    route = epose.Route(
        edges=[epose.Served(1, 1, 3), epose.Served(0, 1, 2)], path=[1, 3, 1, 2, 1, 3, 1]
    )
    with pytest.raises(epose.InvalidSolution, match="forbidden turn"):
        epose.check(instance, epose.Solution("carp", [route]))


def test_a_bollard_is_a_dead_end():
    instance = read_text(tiny_map([(2, 1), (1, 4)], barrier=1), depot=2)
    assert (instance.size, [street["to"] for street in instance.unreachable_streets()]) == (1, [4])


@given(seeds, st.integers(1, 300))
def test_many_sources_at_once_give_dijkstras_distances(seed, count):
    random = np.random.default_rng(seed)
    ends, cost = random.integers(120, size=(260, 2)), random.integers(0, 9, 260) ** 3 / 7
    network = VertexNetwork(ends, cost, random.random(260) < 0.4, [0])
    origins, targets = random.integers(network.graph.shape[0], size=(2, count))
    found = matrix_from_rows(distance_rows(network, origins, targets), count)
    expected = dijkstra(network.graph, indices=origins)[:, targets].clip(max=network.no_way)
    np.testing.assert_array_equal(found, expected)
