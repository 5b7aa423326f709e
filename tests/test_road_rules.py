"""What tags and turn restrictions allow each profile."""

import random
from itertools import pairwise

import pytest
from hypothesis import given
from invented_maps import grid_ways, network_of, osm_text, steps_of
from support import seeds

import epose
from epose.roads.access import blocks_the_road, has_timed_rule, passage, restriction_kind
from epose.roads.profiles import profile_named

PROFILES = ("car", "truck", "bike", "foot")


def tags_in(text):
    return dict(pair.split("=", 1) for pair in text.split(", ") if pair)


@pytest.mark.parametrize(
    ("tags", "expected"),  # for each profile: both ways, along, against, or not at all
    [
        ("", "===="),
        ("oneway=yes", ">>>="),
        ("oneway=-1", "<<<="),
        ("oneway=reversible", "xxx="),
        ("oneway=alternating", "===="),
        ("oneway:motor_vehicle=yes", ">>=="),
        ("oneway=yes, oneway:motorcar=no", "==>="),
        ("oneway=yes, oneway:bicycle=no", ">>=="),
        ("oneway=yes, cycleway:left=opposite_lane", ">>=="),
        ("oneway:foot=yes", "===>"),
        ("junction=roundabout", ">>>="),
        ("motor_vehicle:backward=no", ">>=="),
        ("vehicle:forward=private", "<<<="),
        ("oneway=yes, motor_vehicle:forward=no", "xx>="),
        ("access=no, motorcar=yes", "==xx"),
        ("access=private, foot=yes", "xxx="),
        ("vehicle=agricultural; forestry", "xxx="),
        ("motor_vehicle=agricultural;destination", "===="),
        ("hgv=no", "=x=="),
        ("motor_vehicle=no, hgv=delivery", "x==="),
        ("maxweight=7.5", "=x=="),
        ("maxweight=40", "===="),
        ("maxweight=10,000 lbs", "=x=="),
        ("maxweightrating:hgv=12 t", "=x=="),
        ("maxheight=3,5", "=x=="),
        ("maxheight=11'6\"", "=x=="),
        ("maxheight=14'", "===="),
        ("maxheight=default", "===="),
        ("maxheight=11\u20196\u201d", "=x=="),
        ("maxweight=19 tons", "=x=="),
        ("maxweight=17.8 lt", "===="),
        ("maxaxleload=8", "=x=="),
        ("maxaxleload=10", "===="),
        ("maxweight:forward=7.5", "=<=="),
        ("maxweight=7.5, maxweight:hgv=26", "===="),
        ("maxweight=7.5, maxweight:conditional=none @ destination", "===="),
        ("maxweight=7.5, maxweight:conditional=none @ (delivery AND 06:00-10:00)", "=x=="),
        ("maxweight=7.5, maxheight=3, maxweight:conditional=none @ destination", "=x=="),
        ("access:hgv=no", "=x=="),
        ("hgv:conditional=no @ (weight>7.5)", "=x=="),
        ("hgv:conditional=no @ (weight > 26)", "===="),
        ("hgv:conditional=no @ (weight>7.5 AND 22:00-06:00)", "===="),
        ("vehicle:conditional=no @ (Sa; Su); no @ length>=10", "=x=="),
        ("access=no, motor_vehicle:conditional=yes @ (weight<3.5)", "=xxx"),
        ("foot=use_sidepath, bicycle=use_sidepath", "==x="),
        ("maxwidth=1.5 m", "xx=="),
        ("highway=motorway", ">>xx"),
        ("highway=trunk, motorroad=yes", "==xx"),
        ("highway=footway", "xxx="),
        ("highway=footway, bicycle=yes", "xx=="),
        ("highway=steps, bicycle=yes", "xxx="),
        ("highway=track", "xx=="),
        ("highway=track, motor_vehicle=yes", "===="),
        ("highway=construction, motor_vehicle=yes", "xxxx"),
        ("highway=service, service=emergency_access", "xx=="),
        ("smoothness=impassable", "xxx="),
    ],
)
def test_who_may_go_which_way(tags, expected):
    tags = {"highway": "residential"} | tags_in(tags)
    found = (passage(tags, profile_named(name)) for name in PROFILES)
    assert "".join("x" if way.refusal else "=><"[way.direction] for way in found) == expected


@pytest.mark.parametrize(
    ("tags", "blocked"),
    [
        ("barrier=chain", "car truck"),
        ("barrier=something_new", "car truck"),
        ("barrier=bollard", "car truck"),
        ("barrier=bollard, bollard=rising", ""),
        ("barrier=bollard, motor_vehicle=yes", ""),
        ("barrier=gate", ""),
        ("barrier=gate, locked=yes", "car truck bike foot"),
        ("barrier=lift_gate, access=private, foot=yes", "car truck bike"),
        ("barrier=toll_booth", ""),
        ("barrier=kerb", "car truck"),
        ("barrier=kerb, kerb=lowered", ""),
        ("barrier=stile", "car truck bike"),
        ("barrier=height_restrictor, maxheight=2.2", "truck"),
        ("motor_vehicle=no", "car truck"),
    ],
)
def test_whom_a_node_blocks(tags, blocked):
    stopped = [name for name in PROFILES if blocks_the_road(tags_in(tags), profile_named(name))]
    assert stopped == blocked.split()


@pytest.mark.parametrize(
    ("tags", "bound"),
    [
        ("restriction=no_left_turn", "car truck bike"),
        ("restriction:motor_vehicle=no_left_turn", "car truck"),
        ("restriction:hgv=no_left_turn", "truck"),
        ("type=restriction:hgv, restriction=no_left_turn", "truck"),
        ("restriction:conditional=no_left_turn @ (length > 6)", "truck"),
        ("restriction:conditional=no_left_turn @ (Mo-Fr 07:00-09:00)", ""),
        ("restriction=no_right_turn_on_red", ""),
        ("restriction=only_straight_on, except=psv; motorcar", "truck bike"),
        ("restriction=no_u_turn, except=bicycle", "car truck"),
        ("restriction=no_u_turn, except=vehicle", ""),
    ],
)
def test_whom_a_restriction_binds(tags, bound):
    found = [name for name in PROFILES if restriction_kind(tags_in(tags), profile_named(name))]
    assert found == bound.split()


@pytest.mark.parametrize(
    ("tags", "profile", "kmh"),
    [
        ("highway=residential", "car", (35, 35)),
        ("highway=residential, maxspeed=20 mph", "car", (32.18688, 32.18688)),
        ("highway=residential, maxspeed=100", "car", (70, 70)),
        ("highway=primary, maxspeed=DE:urban, maxspeed:backward=30", "car", (50, 30)),
        ("highway=primary, maxspeed=DE:zone30", "car", (30, 30)),
        ("highway=motorway, maxspeed=none", "truck", (90, 90)),
        ("highway=primary, maxspeed=0", "car", (80, 80)),
        ("highway=primary, maxspeed=70", "foot", (5, 5)),
    ],
)
def test_speeds(tags, profile, kmh):
    assert passage(tags_in(tags), profile_named(profile)).kmh == pytest.approx(kmh)


def test_a_limit_that_is_lifted_for_access_keeps_through_traffic_out():
    tags = tags_in("maxweight=7.5, maxweight:conditional=none @ (destination)")
    found = [passage(tags, profile_named(name)).no_through for name in ("car", "truck")]
    assert found == [False, True]


@pytest.mark.parametrize(
    ("tags", "counted"),
    [
        ("hgv:conditional=no @ (weight>7.5)", False),
        ("hgv:conditional=no @ (weight>26 AND 22:00-06:00)", False),
        ("hgv:conditional=no @ (weight>7.5 AND 22:00-06:00)", True),
        ("maxweight:conditional=7.5 @ (22:00-06:00)", True),
        ("maxweight:conditional=none @ destination", False),
    ],
)
def test_only_the_conditions_that_are_not_applied_are_counted(tags, counted):
    assert has_timed_rule(tags_in(tags), profile_named("truck")) == counted


def test_times_follow_the_direction_of_travel_and_the_traffic():
    tags = {"oneway": "-1", "maxspeed:backward": "18"}
    network = network_of(osm_text({14: tags}, ways={14: [1, 4]}))
    assert network.seconds(1)[0] == pytest.approx(111.195 / 5, rel=1e-5)
    assert network.seconds()[0] == pytest.approx(1.4 * 111.195 / 5, rel=1e-5)


def test_a_truck_may_state_its_size():
    text = osm_text({12: {"maxweight": "7.5"}, 23: {"maxheight": "3.4"}})
    sizes = ("truck", "truck,7.5t", "Truck, 7.5t, 3.2m")
    assert [len(steps_of(network_of(text, size))) for size in sizes] == [20, 22, 24]
    for wrong in ("lorry", "truck,7.5", "foot,2m"):
        with pytest.raises(epose.InputError, match="profile"):
            profile_named(wrong)


def drivable_walks(network, length):
    """As junction ids. A walk starts on an original, and never on a copy."""
    banned = set(map(tuple, network.banned.tolist()))
    tails, heads = network.ends.ravel().tolist(), network.ends[:, ::-1].ravel().tolist()
    arcs = [a for a in range(len(tails)) if not (a % 2 and network.pieces[a // 2].oneway)]
    walks = [[arc] for arc in arcs if not network.pieces[arc // 2].is_copy]
    after = {a: [b for b in arcs if tails[b] == heads[a] and (a, b) not in banned] for a in arcs}
    for _ in range(length - 1):
        walks = [[*walk, arc] for walk in walks for arc in after[walk[-1]]]
    junctions = network.junctions
    return [(junctions[tails[walk[0]]], *(junctions[heads[a]] for a in walk)) for walk in walks]


@given(seeds)
def test_overlapping_restrictions_via_ways_forbid_exactly_their_walks(seed):
    draw = random.Random(seed)
    way_of = {frozenset(nodes): way for way, nodes in grid_ways().items()}
    free = drivable_walks(network_of(osm_text()), 5)
    simple = sorted(walk for walk in free if len(set(walk)) == 6)
    rules, paths = [], []
    for _ in range(6):
        path = draw.choice(simple)[: draw.randint(3, 6)]
        first, *via, last = (way_of[frozenset(step)] for step in pairwise(path))
        kind = draw.choice(["no_left_turn", "no_u_turn", "only_straight_on"])
        rules.append((first, draw.sample(via, len(via)) or path[1], last, kind))
        paths.append((path, kind))

    def breaks(walk, path, kind):
        if kind.startswith("no_"):
            return walk[: len(path)] == path
        return walk[:2] == path[:2] and walk[: len(path)] != path[: len(walk)]

    legal = [w for w in free if not any(breaks(w[k:], *rule) for k in range(4) for rule in paths)]
    assert sorted(drivable_walks(network_of(osm_text(rules=rules)), 5)) == sorted(legal)


def test_a_restriction_whose_ways_do_not_meet_binds_nobody():
    assert len(network_of(osm_text(rules=[(12, 2, 89, "only_left_turn")])).banned) == 0
