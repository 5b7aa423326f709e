"""TSPLIB, VRPLIB, DIMACS and the CARP dialects."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CASES, EXAMPLES, read_text

import epose

MATRIX = np.array([[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])


def all_distances(instance):
    nodes = np.arange(instance.size)
    return instance.distances(nodes[:, None], nodes)


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("FULL_MATRIX", "0 1 2 3 1 0 4 5 2 4 0 6 3 5 6 0"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_matrix_layouts(layout, weights):
    header = "TYPE: TSP (a remark)\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    header += f"EDGE_WEIGHT_FORMAT: {layout}"
    instance = read_text(f"{header}\nEDGE_WEIGHT_SECTION\n{weights}\n")
    assert np.array_equal(all_distances(instance), MATRIX)


@pytest.mark.parametrize(
    ("kind", "point", "expected"),
    [
        ("EUC_2D", "1.5 2", 3),
        ("EXACT_2D", "1.5 2", 2.5),
        ("CEIL_2D", "1 1", 2),
        ("MAN_2D", "1.2 -2.4", 4),
        ("MAX_2D", "1.2 -2.4", 2),
        ("ATT", "10 0", 4),
        ("GEO", "0 1.30", 167),
        ("EUC_3D", "2 3 6", 7),
        ("MAN_3D", "2 3 6", 11),
        ("MAX_3D", "2 3 6", 6),
    ],
)
def test_distance_types(kind, point, expected):
    origin = " 0" * len(point.split())
    instance = read_text(f"EDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n1{origin}\n2 {point}\n")
    assert all_distances(instance).tolist() == [[0, expected], [expected, 0]]


def test_vrplib_rows_may_come_in_any_order():
    instance = read_text(
        "type: cvrp\ncapacity: 9\nedge_weight_type: euc_2d\n"
        "node_coord_section\n3 0 4\n1 3 0\n2 0 0\n"
        "demand_section\n2 0\n3 7\n1 5\ndepot_section\n2\n-1\n"
    )
    assert (instance.ids, instance.depot, instance.loads.demand.tolist()) == (
        [1, 2, 3],
        1,
        [5, 0, 7],
    )
    assert epose.solve(instance, iterations=10).cost == 14


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("DEPOT_SECTION\n1\n", "DEPOT_SECTION\n1\n2\n", "node 2 .* no load of its own"),
        ("DIMENSION : 16", "DIMENSION : 99999999999", "above the limit"),
        ("CAPACITY : 30", "CAPACITY : 30\nVEHICLES_MAX_STOPS : 5", "VEHICLES_MAX_STOPS"),
        ("TYPE : CVRP", "TYPE : VRPTW", "TIME_WINDOW_SECTION is missing"),
        ("TYPE : CVRP", "TYPE : VRPB", "backhauls are unsupported"),
        ("TYPE : CVRP", "TYPE : PDPTW", "paired shipments are unsupported"),
        ("DEPOT_SECTION", "MUTUALLY_EXCLUSIVE_GROUP_SECTION\n1 2 3\nDEPOT_SECTION", "groups"),
        ("DEPOT_SECTION", "VEHICLES_BREAK_SECTION\n1 2 3\nDEPOT_SECTION", "breaks are"),
        ("1 50 50", "1 50,5 50", "line 7: '50,5' is not a number"),
        ("1 50 50", "2 50 50", "each node once"),
    ],
)
def test_vrplib_refusals(old, new, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text((EXAMPLES / "shops.vrp").read_text().replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        "NOMBRE : a\nARISTAS_REQ : 2\nARISTAS_NOREQ : 1\nCAPACIDAD : 5\nLISTA_ARISTAS_REQ :\n"
        "( 1, 2) coste 3 demanda 4\n(2,3) coste 5 demanda 4\n"
        "LISTA_ARISTAS_NOREQ :\n( 3, 1) coste 1\nDEPOSITO : 1\n",
        "NAME: a\nDEPOT: 0\nREQUIRED EDGES: 2\nNON-REQUIRED EDGES: 1\nVEHICLES: 1\n"
        "CAPACITY: 5\n----\n"
        "NODES COST DEMAND\n0 1 3 4\n1 2 5 4\n2 0 1 0\nEND",
        "NOME: a\nDEPOSITO: 0\nARESTAS REQUERIDAS: 2\nARESTAS NAO REQUERIDAS: 1\nCAPACIDADE: 5\n"
        "NODOS CUSTO PROCURA\n2 0 1 0\n0 1 3 4\n1 2 5 4\nEND",
    ],
)
def test_carp_dialects_agree(text):
    assert epose.solve(read_text(text), iterations=100).cost == 6 + 9


def test_mixed_graph_with_service_and_dumping_costs():
    instance = read_text(
        "NAME : a\nREQ_EDGES : 0\nREQ_ARCS : 1\nNOREQ_ARCS : 1\nCAPACITY : 9\nDUMPING_COST : 100\n"
        "LIST_REQ_ARCS :\n( 2, 1) serv_cost 30 trav_cost 1 demand 2\n"
        "LIST_NOREQ_ARCS :\n( 1, 2) cost 7\nDEPOT : 1\n"
    )
    assert epose.solve(instance, iterations=10).cost == 100 + 7 + 30


SAMPLES = sorted(p for p in (*EXAMPLES.glob("*.*"), *CASES.iterdir()) if p.name != "expected.csv")
DEBRIS = [
    b"",
    b"\n",
    b"-1",
    b"nan",
    b"inf",
    b"1e999",
    b"9" * 25,
    b'"',
    b",",
    b";",
    b"\0",
    b"\xff",
    b" x",
]


@settings(max_examples=20 * settings().max_examples)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(DEBRIS)), max_size=3),
    st.sampled_from([None, 25]),
)
def test_damaged_input_gives_only_our_own_error(sample, damage, capacity):
    data = sample.read_bytes()
    for where, length, debris in damage:
        start = int(where * len(data))
        data = data[:start] + debris + data[start + length :]
    Path("damaged").write_bytes(data)
    with contextlib.suppress(epose.InputError, epose.NoSolutionFound):
        assert epose.solve(epose.read("damaged", capacity=capacity), iterations=20).cost >= 0
