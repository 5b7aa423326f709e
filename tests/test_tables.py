"""Tables as spreadsheets save them, and instances from arrays."""

import numpy as np
import openpyxl
import pytest
from support import read_text

import epose

CLEAN = "name,x,y,demand\nDépôt,0,0,0\nCafé,1200.5,3,2.5\nMühle,-4,0.25,1\n"


def assert_is_the_clean_table(instance):
    assert instance.ids == ["Dépôt", "Café", "Mühle"]
    assert instance.coords.tolist() == [[0, 0], [1200.5, 3], [-4, 0.25]]
    assert list(map(instance.loads.quantity, instance.loads.demand)) == [0, 2.5, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "Monday's round,,,\n,,,\n" + CLEAN.replace("\nCafé", "\n\n,,,\nCafé"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1200.5", "1 200.5"),
        CLEAN.replace("name,x,y,demand", " Customer , X Coord,Y_COORD,Quantity (kg)"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("0,0,0", "0,0,"),
        CLEAN.replace("\n", ",note\n"),
        CLEAN + "Total,1196.5,3.25,3.5\n",
        CLEAN + "Sum,,,3.5\n",
    ],
)
def test_spellings_of_a_table_agree(text, encoding):
    assert_is_the_clean_table(read_text(text, encoding=encoding, capacity=5))


def test_workbook_with_a_cover_sheet_and_a_title():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("stops")
    rows = [["Dépôt", 0, 0, None], ["Café", 1200.5, 3, 2.5], [], ["Mühle", -4, 0.25, 1]]
    for row in [["Monday"], [], ["Name", "X", "Y", "Demand"], *rows]:
        sheet.append(row)
    book.save("stops.xlsx")
    assert_is_the_clean_table(epose.read("stops.xlsx", capacity=5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x;y\n1.234;5\n20;7\n", "line 2, column x: 1.234 may mean 1234 or 1.234;"),
        ('x,y\n"1,234",5\n20,7\n', "may mean"),
        ("x,y\n1,5,2\n3,4\n", "line 2 has 3 cells"),
        ("x,y,demand\n0,0,3\n1,1,1\n", "the first stop is the depot, but has demand 3"),
        ("id,x,y\n1,0,0\n1,1,1\n", "line 3.*used twice"),
        ("x,y,demand,qty\n0,0,0,0\n1,1,1,2\n", "demand, qty could each be"),
        ('x,y,note\n0,0,\n1,1,"ring twice\n2,2,\n', "line 3: a cell starts with"),
        ("x;y;demand\n0;0;0\n1;1;1.200\n", "1.200 may mean"),
        ("x,y,from,to\n0,0,,\n1,1,8:00,9:30\n", "from, to need travel times"),
        ("x,y,type\n0,0,Depot\n1,1,depot\n", "no stops besides"),
        ("1,10,20\n2,30,40\n3,50,60\n", "not recognised"),
        ("x,y,Ready Time\n0,0,0\n1,1,5\n", "Ready Time need travel times"),
        ("from,to,cost,demand,oneway\na,b,1,1,maybe\n", "line 2, column oneway"),
        ("a,b\n1,2\n3,4\n5,6\n7,8\n", "not recognised"),
        ("x,y\n" + "1,1\n" * 200_001, "limit of 200,000"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(text, capacity=5 if "demand" in text else None)


def test_the_depot_may_be_named_and_ids_keep_their_zeros():
    instance = read_text("id,name,x,y,demand\n007,a,0,0,1\n8,yard,3,4,\n", capacity=1, depot="yard")
    assert [route.stops for route in epose.solve(instance, iterations=1).routes] == [["007"]]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("0,1.5,2\n3,0,4\n5,6,0\n", [0, 1, 2]),
        ("0;1,5;2\n3;0;4\n5;6;0\n", [0, 1, 2]),
        ("Minutes\n\n,a,b,c\na,,1.5,2\nb,3,,4\nc,5,6,\n", ["a", "b", "c"]),
        ("to,c,b,a\na,2,1.5,0\nb,4,0,3\nc,0,6,5\n", ["a", "b", "c"]),
        (",W,X,Y\nW,0,1.5,2\nX,3,0,4\nY,5,6,0\n", ["W", "X", "Y"]),
        ("a,b,c\n0,1.5,2\n3,0,4\n5,6,0\n", ["a", "b", "c"]),
        ("a,0,1.5,2\nb,3,0,4\nc,5,6,0\n", ["a", "b", "c"]),
        (",7,8,9\n7,0,1.5,2\n8,3,0,4\n9,5,6,0\n", [7, 8, 9]),
        ("id,7,8,9\n7,0,1.5,2\n8,3,0,4\n9,5,6,0\n", [7, 8, 9]),
    ],
)
def test_distance_matrices(text, ids):
    instance = read_text(text)
    assert (instance.ids, instance.matrix.tolist()) == (ids, [[0, 1.5, 2], [3, 0, 4], [5, 6, 0]])


def test_a_matrix_may_carry_demands():
    instance = read_text(",a,b,c,demand\na,0,1,1,\nb,1,0,1,2\nc,1,1,0,2\n", capacity=3)
    assert epose.solve(instance, iterations=10).cost == 4


def test_arrays_are_left_alone_and_ids_are_positions():
    matrix = np.array([[9.0, 1, 5], [5, 9, 1], [1, 5, 9]])
    result = epose.solve(epose.from_distances(matrix), iterations=100)
    assert (result.cost, result.routes[0].stops, matrix[0, 0]) == (3, [0, 1, 2], 9)


@pytest.mark.parametrize("parts", [3, 6, 7, 10])
def test_equal_fractions_fill_one_vehicle_exactly(parts):
    instance = epose.from_coordinates(
        [(0, 0)] + [(1, 0)] * parts, [0] + [1 / parts] * parts, capacity=1
    )
    assert len(epose.solve(instance, iterations=100).routes) == 1


@pytest.mark.parametrize(
    "build",
    [
        lambda: epose.from_coordinates([[0, np.nan]]),
        lambda: epose.from_coordinates([[0, 1], [2]]),
        lambda: epose.from_coordinates([[0, 1]], [1, 2], capacity=3),
        lambda: epose.from_coordinates([[0, 1]], capcity=3),
        lambda: epose.from_distances([[0, -1], [1, 0]]),
        lambda: epose.from_edges([("a", "b", 1)]),
        lambda: epose.from_edges([("a", "b", 1, 1)], capacity=0),
    ],
)
def test_bad_arrays_are_refused(build):
    with pytest.raises(epose.InputError):
        build()


def test_a_stop_called_total_is_a_stop():
    assert read_text(CLEAN + "Total,7,7,1\n", capacity=5).ids[-1] == "Total"


def test_one_vertex_may_be_spelled_as_1_and_as_1_point_0():
    assert read_text("from,to,cost,demand\n1,2.0,3,1\n2,1.0,3,1\n").ids == [1, 2]


def test_a_worksheets_numbers_are_not_reread_as_text():
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1.125, 0], ["2,5", 1]):
        book.active.append(row)
    book.save("stops.xlsx")
    assert epose.read("stops.xlsx").coords[:, 0].tolist() == [1.125, 2.5]


def test_the_likeliest_column_is_taken_and_the_rest_are_named():
    instance = read_text("City;Customer;Nr;Breite;Länge\nUlm;A;1;48,4;9,9\nUlm;B;1;48,5;10\n")
    assert (instance.ids, instance.notes[-1]) == (["A", "B"], "Columns not used: City, Nr.")


@pytest.mark.parametrize(("cells", "column"), [([1, "#N/A"], "oneway"), (["#N/A", "no"], "demand")])
def test_a_failed_formula_does_not_pass_for_a_blank(cells, column):
    book = openpyxl.Workbook()
    for row in (["from", "to", "cost", "demand", "oneway"], ["a", "b", 1, *cells]):
        book.active.append(row)
    book.save("streets.xlsx")
    with pytest.raises(epose.InputError, match=f"line 2, column {column}"):
        epose.read("streets.xlsx")


def test_a_labelled_matrix_that_lacks_a_column_is_told_which():
    with pytest.raises(epose.InputError, match="a row 'C', but no such column"):
        read_text(",A,B\nA,0,1\nB,1,0\nC,2,3\n")


def test_one_decimal_mark_holds_for_all_rows_of_a_matrix():
    matrix = read_text(";A;B;C\nA;0;12,5;1.200\nB;12.5;0;1.300\nC;1.200;1.300;0\n").matrix
    assert matrix.tolist() == [[0, 12.5, 1200], [12.5, 0, 1300], [1200, 1300, 0]]
    book = openpyxl.Workbook()
    for row in ([0, 12.5, 1], ["1,200.5", 0, 1], ["1,300", 1, 0]):
        book.active.append(row)
    book.save("matrix.xlsx")
    assert epose.read("matrix.xlsx").matrix[:, 0].tolist() == [0, 1200.5, 1300]


def test_a_single_column_with_a_total_is_no_matrix():
    with pytest.raises(epose.InputError, match="not recognised"):
        read_text("km,\n5,\n17,\nTotal,22\n")


def test_distances_with_unusual_spaces_are_not_taken_for_labels():
    text = "A;B;C\n-;5;6\n1\u202f200;-;7\n1\u202f300;8;-\n"
    assert read_text(text).matrix[:, 0].tolist() == [0, 1200, 1300]
