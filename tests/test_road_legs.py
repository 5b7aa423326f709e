"""The legs between stops on a map."""

import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from invented_maps import geojson_text, osm_text, place
from make_city import city_xml
from raw_legs import RawDrive, metres
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from support import seeds

import epose
from epose.roads.dissection import UNREACHED, distance_table
from epose.roads.legs import road_legs

ACROSS, UP = 113.75, 111.195  # the grid's streets, in metres


def legs_on(text, places, terminals=(0,), **options):
    Path("map").write_text(text)
    return road_legs("map", np.array(places, float), terminals, "stop {}".format, **options)


def between(a, b, share=0.5):
    return tuple((1 - share) * np.array(place(a)) + share * np.array(place(b)))


@given(seeds)
def test_dissection_gives_dijkstras_distances(seed):
    random = np.random.default_rng(seed)
    count = random.integers(2, 400)
    junctions = random.random((max(1, count // 3), 2)).round(1)
    ends = random.integers(len(junctions), size=(count, 2))
    tails, heads = np.nonzero(
        (ends[:, 1, None] == ends[:, 0]) & (random.random((count,) * 2) < 0.8)
    )
    weights = random.integers(0, 9, len(tails))
    sources, targets = random.integers(count, size=(2, 20))
    found = distance_table(tails, heads, weights, junctions[ends], sources, targets)
    cells = tails.astype(np.int32), heads.astype(np.int32)
    expected = dijkstra(csr_array((weights, cells), (count, count)), indices=sources)[:, targets]
    np.testing.assert_array_equal(found, expected.clip(max=UNREACHED))


@given(seeds)
@settings(max_examples=6)
def test_legs_are_legal_and_the_quickest_on_the_raw_map(seed):
    random = np.random.default_rng(seed)
    first, *ways = city_xml(7, seed).split("</way>")
    limits = (f'<tag k="maxspeed" v="{random.choice([10, 30, 50])}"/></way>{way}' for way in ways)
    places = (50, 8) + random.uniform(0.5, 5.5, (7, 2)) * (9e-4, 14e-4)
    legs, _ = legs_on(first + "".join(limits), places)
    raw = RawDrive("map")
    driven = {}
    for row, column in itertools.product(range(14), repeat=2):
        line = legs.line(row, column)[:, ::-1].tolist()
        steps, length, time = raw.drive(line)
        assert length == pytest.approx(legs.metres[row, column], abs=0.2)
        assert time == pytest.approx(legs.seconds[row, column], abs=0.1)
        driven[row, column] = steps, line
    at_junction = set(raw.place.values())
    rows = [r for r in range(2, 14) if min(metres(driven[r, 0][1][0], p) for p in at_junction) > 1]
    for row in rows:
        (first, *_), (start, *_) = driven[row, 0]
        assert driven[0, row][0][-1] == first, "it leaves as it came"
        times = raw.quickest(first)
        for column in rows:
            (last, *_), (end, *_) = driven[column, 0]
            if last != first:
                best = times[last] + raw.seconds(first, metres(start, first[1]))
                best -= raw.seconds(last, metres(end, last[1]))
                assert legs.seconds[row, column] == pytest.approx(best, abs=0.1)


def test_a_depot_is_left_either_way_but_a_stop_only_as_it_was_reached():
    places = [between(1, 2, 0.25), between(1, 2, 0.75), between(1, 2, 0.75), between(2, 3)]
    legs, _ = legs_on(osm_text({23: {"oneway": "yes"}, 45: {"access": "no"}}), places, traffic=1)
    assert legs.two_sided.tolist() == [False, True, True, False]
    assert legs.metres[0, 2:4] == pytest.approx([ACROSS / 2, ACROSS], abs=0.02)
    assert legs.metres[2:4, 0] == pytest.approx([ACROSS, ACROSS / 2], abs=0.02)
    assert legs.seconds[2, 0] == pytest.approx(ACROSS * 3.6 / 35 + 30, abs=0.01)
    assert legs.metres[2, 4] == legs.metres[4, 2] == legs.metres[0, 1] == 0
    np.testing.assert_array_equal(legs.seconds[6], legs.seconds[7])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(legs)).line(2, 4), [places[1]] * 2)


def test_a_stop_at_a_junction_is_left_by_any_street_but_breaks_no_rule():
    places = [place(4), place(5), place(8)]
    legs, _ = legs_on(osm_text(), places)
    assert legs.metres[0, 2] + legs.metres[2, 4] == pytest.approx(ACROSS + UP, abs=0.02)
    legs, _ = legs_on(osm_text(rules=[(45, 5, 58, "no_left_turn")]), places)
    assert (legs.metres[0, 2:4] + legs.metres[2:4, 4]).min() > 2 * UP + ACROSS


def test_a_stop_does_not_hide_a_restriction_via_its_street():
    text = osm_text({45: {"oneway": "yes"}}, rules=[(14, [45], 58, "no_left_turn")])
    legs, _ = legs_on(text, [between(1, 4), between(4, 5), between(5, 8)], terminals=[0, 2])
    assert legs.metres[0, 2] + legs.metres[2, 4] > 2 * UP + ACROSS


@pytest.mark.parametrize(
    ("tags", "options", "streets"),
    [
        ({}, {}, 1),
        ({"maxspeed": "5"}, {}, 3),
        ({"maxspeed": "5"}, {"speed": 30}, 1),
        ({"maxheight": "3"}, {}, 1),
        ({"maxheight": "3"}, {"profile": "truck"}, 3),
        ({"access": "destination"}, {}, 3),
        ({"oneway": "-1"}, {"profile": "bike"}, 3),
        ({"oneway": "-1"}, {"profile": "foot"}, 1),
    ],
)
def test_what_makes_a_leg_go_round_the_block(tags, options, streets):
    legs, _ = legs_on(osm_text({12: tags}), [place(1), place(2)], **options)
    assert legs.metres[0, 2] == pytest.approx(ACROSS + (streets - 1) * UP, abs=0.02)


def test_a_street_closed_to_through_traffic_is_entered_for_a_stop():
    legs, _ = legs_on(osm_text({12: {"access": "delivery"}}), [place(4), between(1, 2)], speed=36)
    assert legs.seconds[0, 2] == pytest.approx((UP + ACROSS / 2) / 10, abs=0.01)


@pytest.mark.parametrize("tags", [{"tunnel": "yes"}, {"highway": "footway"}, {"oneway": "yes"}])
def test_no_stop_is_put_where_a_vehicle_cannot_stand_or_leave(tags):
    ways = {12: [1, 2], 25: [2, 5], 45: [4, 5], 14: [1, 4], 23: [2, 3]}
    legs, notes = legs_on(osm_text({23: tags}, ways=ways), [place(1), between(2, 3, 0.95)])
    np.testing.assert_allclose(legs.line(0, 2), [place(1), place(2)])
    assert "stop 1 (108 m)" in notes[-1]


def test_stops_off_the_map_are_refused_by_name():
    with pytest.raises(epose.InputError, match=r"1 stop\(s\) are off the map.*stop 2 \(890 m\)"):
        legs_on(osm_text(), [place(1), place(2), (47.01, 9)])
    with pytest.raises(epose.InputError, match="is no map"):
        legs_on("id,lat,lon", [place(1)])


def test_the_stops_choose_among_parts_of_a_map_that_no_road_joins():
    ways = {12: [1, 2], 23: [2, 3], 78: [7, 8]}
    legs, _ = legs_on(osm_text(ways=ways), [place(7), place(8)])
    assert legs.metres[0, 2] == pytest.approx(ACROSS, abs=0.02)


def test_a_leg_crosses_the_antimeridian():
    halves = ([[179.999, 0], [180, 0]], {}), ([[-180, 0], [-179.997, 0]], {})
    legs, _ = legs_on(geojson_text(*halves), [(0, 179.9995), (0, -179.999)])
    assert legs.metres[0, 2] == pytest.approx(1.5 * UP, abs=0.02)
    np.testing.assert_allclose(legs.line(0, 2)[:, 1], [179.9995, 180, -179.999])


@pytest.mark.parametrize("remark", ["", "<remark/>"])
def test_a_large_extract_is_cropped_and_widened_until_the_stops_are_joined(remark, monkeypatch):
    monkeypatch.setattr("epose.roads.osm.CROP_FROM_BYTES", {"xml": 0})
    side = 40  # 4.4 km: the only road between the two columns goes round their northern end
    ways = {
        node: [node, node + side] for node in range(1, side * (side - 1)) if node % side in (1, 3)
    }
    ways[9999] = [side * (side - 1) + 1, side * (side - 1) + 3]
    text = osm_text(side=side, ways=ways).replace("</osm>", f"{remark}</osm>")
    near, notes = legs_on(text, [place(1, side), place(1 + side, side)])
    assert (near.metres[0, 2], "far from the stops" in notes[1]) == (pytest.approx(UP, 1e-3), True)
    far, _ = legs_on(text, [place(1, side), place(3, side)])
    assert far.metres[0, 2] == pytest.approx(78 * UP + 2 * ACROSS, abs=1)
