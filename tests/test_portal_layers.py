"""Directions and classes as cities' portals and GIS programs write them."""

import pytest
from invented_maps import geojson_text, grid_ways, network_of, osm_text, steps_of

ONE_WAY, CLOSED = [(5, 4)], [(4, 5), (5, 4)]


@pytest.mark.parametrize(
    ("column", "special", "usual", "missing"),
    [
        ("direction", "forward", "both", ONE_WAY),
        ("STREET_USE", "One Way", "Two Way", ONE_WAY),
        ("DIR", -1, 0, [(4, 5)]),
        ("directionality", "in direction", "both directions", ONE_WAY),
        ("Einbahn", "ja", "nein", ONE_WAY),
        ("two_way", False, True, ONE_WAY),
        ("DIR", "N", "W", []),
        ("BIKE_ONEWAY", "Y", "N", []),
        ("type", "footway", "residential", CLOSED),
        ("fclass", "steps", "Arterial", CLOSED),
        ("HIGHWAY", "US 101", None, []),
        ("highway", "(2:residential,tertiary)", "residential", []),
        ("highway", "['residential' 'tertiary']", "residential", []),
        ("highway", "residential;tertiary", "residential", []),
    ],
)
def test_a_layer_gives_the_streets_of_its_map(column, special, usual, missing):
    lines = [(ends, {column: special if way == 45 else usual}) for way, ends in grid_ways().items()]
    expected = [step for step in steps_of(network_of(osm_text())) if step not in missing]
    assert steps_of(network_of(geojson_text(*lines))) == expected
