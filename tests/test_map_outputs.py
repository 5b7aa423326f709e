"""Plans on a map as GeoJSON, GPX and pictures."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from invented_maps import geojson_text
from make_city import city_xml
from raw_legs import RawDrive
from support import EXAMPLES, read_text

import epose
from epose.plots.layout import to_page

GPX = {"": "http://www.topografix.com/GPX/1/1"}
DAY = (EXAMPLES / "day" / "orders.xlsx", "--map", EXAMPLES / "village.osm", "--iterations", 300)


def features_in(path):
    return json.loads(Path(path).read_text())["features"]


def city_day(cli, seed, *options):
    random = np.random.default_rng(seed)
    places = (50, 8) + random.uniform(0, 7, (25, 2)) * (9e-4, 14e-4)
    rows = [
        f"{k},{lat},{lon},{min(k, 1)},{f'{8 + k % 3}:00,14:00,4' if k else '7:00,18:00,0'}\n"
        for k, (lat, lon) in enumerate(places.tolist())
    ]
    Path("day.csv").write_text("id,lat,lon,demand,from,until,service minutes\n" + "".join(rows))
    outputs = ("--out", "x.json", "--out", "x.geojson", "--iterations", 300, *options)
    assert cli("solve", "day.csv", "--map", "city.osm", "--capacity", 9, *outputs)[0] == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_plan_is_legal_and_has_its_times_on_the_raw_map(seed, cli):
    Path("city.osm").write_text(city_xml(8, seed))
    city_day(cli, seed)
    assert RawDrive("city.osm").retime("x.geojson", "x.json") == 24


def test_the_walker_notices_other_times_and_an_ignored_restriction(cli):
    Path("city.osm").write_text(city_xml(8))
    city_day(cli, 0, "--traffic", 1.6)
    with pytest.raises(AssertionError, match="another time"):
        RawDrive("city.osm").retime("x.geojson", "x.json")
    Path("strict.osm").write_text(city_xml(8))
    Path("city.osm").write_text(city_xml(8).replace("restriction", "note"))
    city_day(cli, 0)
    with pytest.raises(AssertionError, match="forbidden turn"):
        RawDrive("strict.osm").retime("x.geojson", "x.json")


def test_each_vehicle_gets_a_gpx_file_along_the_roads(cli):
    outputs = ("x.json", "x.geojson", "truck-{route}.gpx", "{vehicle}.geojson")
    flags = [word for name in outputs for word in ("--out", name)]
    assert cli("solve", *DAY, *flags, "--plot", "x.svg")[0] == 0
    routes = json.loads(Path("x.json").read_text())["routes"]
    assert len(list(Path().glob("truck-*.gpx"))) == len(routes) > 1
    for number, (route, line) in enumerate(zip(routes, features_in("x.geojson"), strict=False), 1):
        gpx = ElementTree.parse(f"truck-{number}.gpx")
        assert gpx.findtext("trk/name", namespaces=GPX) == route["vehicle"]
        assert len(gpx.findall("wpt", GPX)) == len(route["stops"])
        track = [[float(p.get("lon")), float(p.get("lat"))] for p in gpx.findall(".//trkpt", GPX)]
        assert track == line["geometry"]["coordinates"]
        assert features_in(f"{route['vehicle'].replace(' ', '-')}.geojson")[0] == line
    assert "OpenStreetMap" in Path("truck-1.gpx").read_text("utf-8")
    assert "OpenStreetMap" in Path("x.svg").read_text("utf-8")


def test_files_of_an_earlier_plan_are_named_and_left_as_they_are(cli):
    Path("x.csv").write_text("id,lat,lon,demand\n0,47,9,0\n1,47,9.1,1\n2,47.1,9,1\n")
    Path("[a]").mkdir()
    outputs = ("[a]/truck (a)-{route}.gpx", "{vehicle}.geojson", "all.geojson")
    run = ("solve", "x.csv", "--iterations", 0, *(f"--out={name}" for name in outputs))
    assert "Beware" not in cli(*run, "--capacity", 1)[1]
    stale = Path("[a]/truck (a)-2.gpx")
    earlier = stale.read_bytes()
    Path("[a]/truck (a)-notes.gpx").touch()
    status, summary, _ = cli(*run, "--capacity", 2)
    named = re.findall(r"Not part of this plan, .*: (.*)\. Keep", summary)
    assert (status, named, stale.read_bytes()) == (0, [str(stale), "2.geojson"], earlier)


def test_vehicles_names_make_distinct_files_in_the_folder_that_was_named():
    fleet = [epose.Vehicle(name=name, capacity=1) for name in ("../a", "A", "?")]
    Path("x.csv").write_text("id,lat,lon,demand\n0,47,9,0\n1,47,9.1,1\n2,47.1,9,1\n3,47.1,9.1,1\n")
    instance = epose.with_rules(epose.read("x.csv", capacity=1), vehicles=fleet)
    epose.solve(instance, iterations=50).save("{vehicle}.gpx")
    assert len({path.name.casefold() for path in Path().glob("*.gpx")}) == 3


def test_a_street_routes_gpx_has_cues_and_service_marks():
    epose.solve(epose.read(EXAMPLES / "village.osm"), iterations=100).save("x.gpx")
    cues = " ".join(name.text for name in ElementTree.parse("x.gpx").findall("rte/rtept/name", GPX))
    assert all(word in cues.lower() for word in ("left", "right", "start service", "stop service"))


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [("--out", "{route}.csv", "a file for each route"), ("--tiles", "satellite", "use osm, none")],
)
def test_a_wrong_output_option_is_refused_before_the_search(option, value, cause, cli):
    status, summary, errors = cli("solve", EXAMPLES / "village.osm", option, value)
    assert (status, summary, cause in errors) == (2, "", True)


def test_lines_are_cut_at_the_antimeridian_but_drawn_across_it():
    result = epose.solve(read_text("lat,lon\n-17,179\n-18,-179\n"), iterations=1)
    result.save("x.geojson")
    assert features_in("x.geojson")[0]["geometry"] == {
        "type": "MultiLineString",
        "coordinates": [
            [[179, -17], [180, -17.5]],
            [[-180, -17.5], [-179, -18], [-180, -17.5]],
            [[180, -17.5], [179, -17]],
        ],
    }
    assert to_page(result.instance)(result.instance.coords)[:, 0].tolist() == [179, 181]
    assert '"bounds":[[-18.0,179.0],[-17.0,181.0]]' in result.plot("x.html").read_text("utf-8")


def test_streets_that_meet_on_the_antimeridian_are_one_route():
    halves = ([[179.999, 0], [180, 0]], {}), ([[-180, 0], [-179.998, 0]], {})
    result = epose.solve(read_text(geojson_text(*halves), depot="0,179.999"), iterations=10)
    assert result.cost == pytest.approx(6 * 111.195, abs=0.01)
    result.save("x.geojson")
    parts = features_in("x.geojson")[0]["geometry"]["coordinates"]
    assert [[lon for lon, _ in part] for part in parts] == [
        [179.999, 180],
        [-180, -179.998, -180],
        [180, 179.999],
    ]
