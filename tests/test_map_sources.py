"""Every source of the same streets gives the same network, or a refusal that names the cause."""

import bz2
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote_plus

import networkx
import osmium
import osmnx
import pytest
import shapely
from invented_maps import geojson_text, grid_ways, network_of, osm_text, place, steps_of
from support import ROOT

import epose
from epose.roads.sources import graph_network, place_network

MAPS = ROOT / "tests" / "maps"
ONE_WAYS = {12: {"oneway": "yes"}, 14: {"oneway": "-1"}, 69: {"oneway": "yes"}}
RING = ([1, 2], [2, 5], [5, 4], [4, 1])


def solved(name, **options):
    return epose.solve(epose.read(MAPS / name, **options), iterations=300)


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("oneway_F_T_B.geojson", 2254.562616),
        ("osmnx_edges_both_directions.geojson", 899.780979),
        ("highway_list_as_text.geojson", 1799.561958),
        ("required_false.geojson", 899.780979),
        ("graphml_oneway_yes_no.graphml", 899.780979),
    ],
)
def test_the_optimum_of_exported_maps(name, cost):
    assert solved(name, depot="47.0,9.0").cost == pytest.approx(cost)


@pytest.mark.parametrize(
    ("name", "metres", "note"),
    [
        ("josm_deleted_way.osm", 1236.0, "1 deleted"),
        ("repeated_way.osm", 1349.7, "1 repeated"),
        ("overpass_out_geom.osm", 1349.7, ""),
        ("turn_on_red.osm", 1124.8, ""),
        ("gdal_lines.geojson", 1349.7, "2 that are no roads"),
        ("ring_undirected.graphml", 1349.7, ""),
    ],
)
def test_each_street_is_served_once_or_counted(name, metres, note):
    instance = epose.read(MAPS / name, depot="47.0,9.0")
    assert instance.cost[instance.required].sum() == pytest.approx(metres, abs=0.1)
    assert note in " ".join(instance.notes)


@pytest.mark.parametrize(
    ("name", "options", "avoided"),
    [
        ("barrier_chain.osm", {}, ["4>5", "5>4"]),
        ("locked_gate.osm", {}, ["4>5", "5>4"]),
        ("oneway_motor_vehicle.osm", {"both_sides": True}, ["5>4"]),
        ("turn_motor_vehicle.osm", {"depot": 1}, ["4>5>8"]),
        ("turn_via_way.osm", {"depot": 1}, ["1>4>5>8"]),
    ],
)
def test_routes_avoid_what_is_forbidden(name, options, avoided):
    (route,) = solved(name, **options).routes
    assert not any(f">{steps}>" in f">{'>'.join(map(str, route.path))}>" for steps in avoided)


def test_exports_keep_the_direction_of_one_way_streets():
    names = ("ring_directed.graphml", "ring_undirected.graphml", "gdal_lines.geojson")
    directed, undirected, gdal = (steps_of(network_of(MAPS / name)) for name in names)
    assert directed == undirected == gdal
    assert ((4, 1) in directed, (1, 4) in directed) == (True, False)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (MAPS / "javascript_prefix.geojson", "var streets ="),
        (MAPS / "overpass_timed_out.osm", "incomplete .*timed out"),
        ('{"elements": [], "remark": "runtime error: out of memory"}', "incomplete"),
        ('{"type": "FeatureCollection", "features": [], "exceededTransferLimit": true}', "a part"),
        (geojson_text(([1, 2], {"oneway": "T"}), ([2, 3], {"oneway": "F"})), "oneway is 'T'"),
        (geojson_text(([1, 2], {"ONE_WAY": "FT"}), ([2, 3], {"ONE_WAY": "N"})), "one_way is 'N'"),
        (geojson_text(([1, 2], {"name": "Elm", "oneway": "EB"})), "Elm: oneway is 'EB'"),
        (geojson_text(([1, 2], {"required": "maybe"})), "required is 'maybe'"),
        (geojson_text(([1, 2], {"highway": ["residential", "footway"]})), "simplify=False"),
        (geojson_text(([1, 2], {"highway": "primary", "osmid": [1, 2], "access": "no"})), "some"),
        (geojson_text(([1, 2], {"highway": "Local"})), r"other classes \(local\)"),
        (geojson_text(([[4e5, 5e6], [4e5, 6e6]], {})), "EPSG:4326"),
        (osm_text()[:-40], "not a readable"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_refusals_name_their_cause(source, cause):
    with pytest.raises(epose.InputError, match=cause):
        network_of(source)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_an_extract_may_be_compressed_but_not_expand_past_the_limit(compress, monkeypatch):
    Path("map.z").write_bytes(compress(osm_text().encode() + b" " * 100_000))
    assert len(network_of(Path("map.z")).pieces) == 12
    monkeypatch.setattr("epose.roads.osm.MAX_FILE_BYTES", 100_000)
    with pytest.raises(epose.InputError, match="expands past"):
        network_of(Path("map.z"))


@pytest.mark.parametrize(
    ("column", "codes"),
    [
        ("oneway", (True, -1, False, None)),
        ("ONE_WAY", ("FT", "TF", "", "B")),
        ("trafdir", ("FT", "TF", "TW", "TW")),
        ("flow", ("FT", "TF", "Both", None)),
        ("Oneway", ("Y", "-1", "N", "Two-way")),
    ],
)
def test_a_city_portals_codes_for_one_way_streets(column, codes):
    lines = [(nodes, {column: code}) for nodes, code in zip(RING, codes, strict=True)]
    expected = [(1, 2), (1, 4), (4, 1), (4, 5), (5, 2), (5, 4)]
    assert steps_of(network_of(geojson_text(*lines))) == expected


def test_geofabriks_classes_are_read():
    lines = [
        (nodes, {"osm_id": "7", "fclass": road, "oneway": "F", "maxspeed": 0})
        for nodes, road in zip(RING, ("primary", "footway", "track_grade1", "service"), strict=True)
    ]
    assert steps_of(network_of(geojson_text(*lines))) == [(1, 2), (4, 1)]


def test_lines_that_end_on_or_just_short_of_another_are_joined():
    lines = ([1, 3], {}), ([2, 5], {}), ([[9.001501, 47.001], [9.003, 47.001]], {})
    network = network_of(geojson_text(*lines))
    assert (len(network.pieces), len(network.junctions)) == (4, 5)
    assert "2 line end(s)" in network.notes[1]


def test_what_osmnx_and_osmium_make_of_a_map_has_its_streets(monkeypatch):
    expected = steps_of(network_of(osm_text(ONE_WAYS)))
    Path("map").rename("grid.osm")
    with osmium.SimpleWriter("grid.pbf") as writer:
        for item in osmium.FileProcessor("grid.osm"):
            writer.add(item)
    assert steps_of(network_of(Path("grid.pbf"))) == expected
    for all_oneway, simplify in ((False, False), (False, True), (True, False)):
        monkeypatch.setattr(osmnx.settings, "all_oneway", all_oneway)
        directed = osmnx.graph_from_xml("grid.osm", simplify=simplify)
        for graph in (directed, osmnx.convert.to_undirected(directed))[: 2 - all_oneway]:
            osmnx.save_graphml(graph, "grid.graphml")
            assert steps_of(network_of(Path("grid.graphml"))) == expected
            assert steps_of(graph_network(graph)) == expected
        if not all_oneway:
            edges = osmnx.graph_to_gdfs(directed, nodes=False).reset_index()
            assert steps_of(network_of(edges.to_json())) == expected


def test_an_undirected_graph_that_lost_a_direction_is_refused():
    graph = networkx.Graph([(1, 2, {"oneway": True, "name": "Elm"})])
    for node in graph:
        graph.nodes[node].update(y=place(node)[0], x=place(node)[1])
    with pytest.raises(epose.InputError, match="Elm is one-way"):
        graph_network(graph)


def test_an_editors_new_and_deleted_objects():
    text = osm_text(rules=[(12, 2, 23, "no_straight_on")])
    text = text.replace('id="9"', 'id="-9"').replace('ref="9"', 'ref="-9"')
    for item in ('<relation id="1"', '<node id="7"'):
        text = text.replace(item, f"{item} action='delete'")
    network = network_of(text.replace('<way id="12"', '<way id="12" visible="false"'))
    assert (len(network.pieces), len(network.banned)) == (9, 0)
    assert -9 in network.junctions


def test_nodes_may_follow_their_ways_in_xml_and_pbf():
    first, *items, last = osm_text(ONE_WAYS).splitlines()
    expected = steps_of(network_of(osm_text(ONE_WAYS)))
    Path("late.osm").write_text("".join([first, *reversed(items), last]))
    with osmium.SimpleWriter("late.pbf") as writer:
        osmium.apply("late.osm", writer)
    assert (
        steps_of(network_of(Path("late.osm"))) == steps_of(network_of(Path("late.pbf"))) == expected
    )


def test_overpass_puts_coordinates_into_ways_and_relations():
    def nd(node):
        return '<nd ref="{}" lat="{}" lon="{}"/>'.format(node, *place(node))

    road = '<center lat="47" lon="9"/><tag k="highway" v="residential"/>'
    network = network_of(
        '<osm version="0.6"><node id="3"><tag k="barrier" v="bollard"/></node>'
        f'<way id="1">{nd(1)}{nd(2)}{road}</way>'
        f'<way id="2">{nd(2)}{nd(3)}{nd(6)}<nd ref="99"/>{road}</way><relation id="1">'
        '<member type="way" ref="1" role="from"><nd lat="47" lon="9"/></member>'
        '<member type="node" ref="2" role="via"/><member type="way" ref="2" role="to"/>'
        '<tag k="restriction" v="no_straight_on"/></relation></osm>'
    )
    assert network.junctions == [1, 2, "3@2", "3@6", 6]
    assert (network.banned.tolist(), network.cut_off.tolist()) == ([[0, 2]], [0, 0, 0, 0, 1])


class MockOpenStreetMap(BaseHTTPRequestHandler):
    """The town holds the grid's two southern rows."""

    remark = ""

    def do_GET(self):
        outline = shapely.geometry.mapping(shapely.box(8.99, 46.99, 9.01, 47.0015))
        town = {"geojson": outline, "boundingbox": [46.99, 47.01, 8.99, 9.01], "importance": 1}
        self.answer([town | {"lat": 47, "lon": 9}] if "Town" in self.path else [])

    def do_POST(self):
        query = unquote_plus(self.rfile.read(int(self.headers["Content-Length"])).decode())
        elements = [
            {"type": "node", "id": node, "lat": place(node)[0], "lon": place(node)[1]}
            | ({"tags": {"barrier": "chain"}} if node == 9 else {})
            for node in range(1, 10)
        ]
        tags = {"highway": "residential"}
        elements += [
            {"type": "way", "id": way, "nodes": nodes, "tags": tags}
            for way, nodes in grid_ways().items()
        ]
        roles = (("way", 12, "from"), ("node", 2, "via"), ("way", 23, "to"))
        members = [{"type": kind, "ref": ref, "role": role} for kind, ref, role in roles]
        rule = {"type": "relation", "id": 1, "members": members, "tags": {"restriction": "no_x"}}
        self.answer({"elements": elements + [rule] * ("relation" in query), "remark": self.remark})

    def answer(self, document):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


def test_a_place_is_downloaded_with_its_barriers_and_restrictions(monkeypatch, cli):
    with HTTPServer(("127.0.0.1", 0), MockOpenStreetMap) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name in ("nominatim_url", "overpass_url"):
            monkeypatch.setattr(osmnx.settings, name, url)
        monkeypatch.setattr(osmnx.settings, "doh_url_template", None)
        monkeypatch.setattr("time.sleep", lambda _: None)  # osmnx pauses before each look-up
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        network, instance = place_network("Town"), epose.from_place("Town")
        missing = cli("solve", "--place", "Nowhere")
        monkeypatch.setattr(MockOpenStreetMap, "remark", "runtime error: Query timed out")
        cut_short = cli("solve", "--place", "Town")
        server.shutdown()
    assert (len(network.banned), len(network.junctions), instance.size) == (1, 10, 7)
    assert (missing[0], cut_short[0], list(Path().iterdir())) == (2, 2, [])
    assert "incomplete" in cut_short[2]
