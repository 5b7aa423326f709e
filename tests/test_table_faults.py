"""Tables that were once misread or wrongly refused: each gives its value, or names its fault."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from support import EXAMPLES, ROOT, read_text, seeds

import epose

SAMPLES = ROOT / "tests" / "table_samples"
INF = np.inf


def workbook(path="book.xlsx", edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(path)
    return path


def told(instance):
    return "\n".join(instance.notes)


@pytest.mark.parametrize(
    ("file", "options", "cost", "said"),
    [
        ("postman_no_demand.csv", {}, 40, "To serve: 6 (all)"),
        ("int64_max.csv", {}, 78, "no road: 4"),
        ("atsp_forbidden_legs.csv", {}, 473, "no road: 59"),
        ("long_form.csv", {}, 66, "The depot is Yard"),
        ("two_label_rows.csv", {}, 66, "4 stops"),
        ("matrix.npy", {}, 9, "from row to column"),
        ("multiline_address.csv", {}, 14870.018532, "straight lines"),
        ("store_id.csv", {}, 14870.018532, "S01 (Yard)"),
        ("matrix_and_hidden_sheet.xlsx", {}, 24, "not used: coords (hidden)"),
        ("matrix_and_hidden_sheet.xlsx", {"sheet": "Coords"}, 4, "sheet coords"),
        ("hidden_row.xls", {}, 12, "Hidden rows are included: 1"),
        ("hidden_row.ods", {}, 12, "Hidden rows are included: 1"),
        ("money_and_weight.csv", {"capacity": 100}, 60, "Loads are in column Weight (kg)"),
        ("money_and_weight.csv", {"capacity": 100, "columns": ["load=amount (€)"]}, 20, "Amount"),
        ("service_minutes.csv", {"capacity": 100, "max_length": 2500}, 2223.9016, "no part of it"),
    ],
)
def test_samples_give_their_optimum(file, options, cost, said):
    instance = epose.read(SAMPLES / file, **options)
    assert said in told(instance)
    assert epose.solve(instance, iterations=20_000).cost == pytest.approx(cost)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("failed_formula.xls", "line 4, column demand: a formula failed with #N/A"),
        ("uncalculated_formula.xlsx", "line 4, column demand: the formula has no stored value"),
        ("blank_first_load.csv", "line 2.*load is blank.*--depot"),
        ("one_row_swapped.csv", "line 14.*lat and lon are swapped"),
        ("start_and_end_are_times.csv", "start, end need travel times"),
    ],
)
def test_samples_are_refused_with_their_cause(file, cause):
    with pytest.raises(epose.InputError, match=cause):
        epose.read(SAMPLES / file, capacity=None if "swapped" in file else 100)


TOWN = "id,lat,lon\nD,51.50,-1.1\nA,51.51,-1.2\nB,51.52,-1.15\n"


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (TOWN + "C,0,0\n", {}, "line 5: C lies at 0, 0.*position is missing"),
        (TOWN + "C,51.5,1.2\n", {}, "line 5.*minus sign"),
        ("x,y,Qty,Weight\n0,0,0,0\n1,1,2,30\n", {"capacity": 50}, "--column 'load=Qty'"),
        ("x,y,Amount ($)\n0,0,0\n1,1,2\n", {"capacity": 50}, "no column of demands"),
        ("x,y,Gate\n0,0,\n1,1,8:00-9:00\n", {}, "column Gate holds times.*ROLE=Gate"),
        ("x,y,Gate\n0,0,\n1,1,2030-01-02T08:00:00\n", {}, "column Gate holds times"),
        ("x,y,Gate\n0,0,\n1,1,8-12\n", {}, "column Gate holds times"),
        ("x,y,Not after\n0,0,\n1,1,9:00\n", {}, "Not after need travel times"),
        ("x,y,pickup_id\n0,0,\n1,1,7\n", {}, "pickup_id are unsupported"),
        ("x,y,Date\n0,0,2030-01-02\n1,1,2030-01-03\n", {}, "several days"),
        ("x,y\n0,0\n1,1\n", {"columns": ["load=Kilos"]}, "no table has such a column"),
        ("x,y\n0,0\n1,1\n", {"columns": ["colour=x"]}, "no such role"),
        ("x,y\n0,0\n1,1\n", {"sheet": "Monday"}, "--sheet is for workbooks"),
        ("x,y\n0,0\n1,1\n", {"profile": "truck"}, "--profile does not apply"),
        ("Customer,Address,Weight\nA,1 Road,5\nB,2 Road,6\n", {}, "addresses are not looked up"),
        ("from,to,km\na,b,1\nb,a,1\nb,c,2\nc,b,2\n", {}, "--problem carp for streets"),
        ("from,to,km\na,b,1\nb,a,1\na,b,2\n", {"problem": "tsp"}, "line 2.*listed again"),
        ("0,1,2\n1,0\n2,3,0\n", {}, "line 2 has fewer cells"),
    ],
)
def test_what_could_be_misread_is_refused(text, options, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(text, **options)


def test_a_record_of_the_past_is_no_constraint_and_customer_numbers_are_ids():
    instance = read_text("Customer no,x,y,Order received\n7,0,0,8:15\n9,1,1,9:40\n9,2,2,9:41\n")
    assert (instance.ids, instance.rules) == (["7", "9", "9 (2)"], None)
    assert "Columns not used: Order received." in instance.notes


def test_columns_may_be_named_in_any_language():
    text = "Klant;Breedte;Lengte;Kilo's;Poort\nLoods;52,1;5,1;0;\nBakker;52,2;5,2;4;8:00\n"
    roles = {"name": "klant", "lat": "Breedte", "lon": "Lengte", "demand": "Kilo's"}
    instance = read_text(text, capacity=5, columns=roles | {"ignore": "Poort"})
    assert (instance.ids, instance.loads.demand.tolist()) == (["Loods", "Bakker"], [0, 4])


def test_positions_may_share_a_column_and_words_are_no_loads():
    instance = read_text('Name,GPS,Size,Note\nA,"47.0, 9.5",L,€1\nB,"47.1, 9.0",M,€2\n')
    assert instance.coords.tolist() == [[47, 9.5], [47.1, 9]]
    assert (instance.problem, instance.details["Note"]) == ("tsp", ["€1", "€2"])


def test_the_depot_may_be_any_row_or_a_position():
    text = "name,lat,lon,kg\nBakery,60.1,24.9,5\nDepot,60.2,24.9,\n"
    assert read_text(text, capacity=9).depot == 1
    added = read_text(text.replace("Depot,60.2,24.9,\n", ""), capacity=9, depot="60.3,24.8")
    assert (added.ids[added.depot], added.coords[added.depot].tolist()) == ("Depot", [60.3, 24.8])


def test_every_row_is_used_or_counted():
    header = "id,x,y,status\n"
    instance = read_text(f"{header}D,0,0,\n# note\nA,1,1,Cancelled\n{header}B,2,2,\nTotal,,,\n")
    assert instance.ids == ["D", "B"]
    for reason, line in (
        ("a comment", 3),
        ("cancelled", 4),
        ("the header again", 5),
        ("totals", 7),
    ):
        assert f"Rows left out as {reason}: 1 (line {line})." in instance.notes


@pytest.mark.parametrize("mark", ["", "inf", "-", "NaN", "999999999", "1e9", "2147483647", "1e30"])
@pytest.mark.parametrize("has_labels", [False, True])
def test_legs_with_no_road(mark, has_labels):
    rows = [f"0,5,{mark},{mark}", "6,0,7,8", f"{mark},9,0,2", "3,4,1,0"]
    if has_labels:
        rows = [",a,b,c,d", *map(",".join, zip("abcd", rows, strict=True))]
    instance = read_text("\n".join(rows))
    assert instance.matrix.tolist() == [
        [0, 5, INF, INF],
        [6, 0, 7, 8],
        [INF, 9, 0, 2],
        [3, 4, 1, 0],
    ]
    assert "no road: 3" in told(instance)


def test_long_legs_are_roads_and_half_a_matrix_is_symmetric():
    assert read_text("0,2000,100000\n2000,0,99999\n100000,98765,0\n").matrix.max() == 100000
    for text in (",a,b,c\na,0\nb,1,0\nc,2,3,0\n", ",a,b,c\na,,1,2\nb,,,3\nc,,,\n"):
        assert read_text(text).matrix.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


@given(seeds)
def test_every_way_of_storing_a_matrix_agrees(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(3, 7))
    matrix = random.integers(1, 500, (size, size)) * (1 - np.eye(size, dtype=int))
    names, codes = [f"s{k}" for k in range(size)], [str(10 + k) for k in range(size)]
    rows = [",".join(map(str, row)) for row in matrix]
    legs = [f"{a},{b},{matrix[i, j]}" for i, a in enumerate(names) for j, b in enumerate(names)]
    for lines in (
        rows,
        ["from,to,distance", *legs],
        [
            f",,{','.join(codes)}",
            f",,{','.join(names)}",
            *map(",".join, zip(codes, names, rows, strict=True)),
        ],
        [f"id,name,{','.join(codes)}", *map(",".join, zip(codes, names, rows, strict=True))],
    ):
        assert read_text("\n".join(lines)).matrix.tolist() == matrix.tolist()


STOPS = [["name", "x", "y", "load"], ["Depot", 0, 0, 0], ["A", 1, 1, 2], ["B", 2, 2, 3]]


def test_hidden_rows_are_mentioned():
    def hide(book):
        book["Stops"].row_dimensions[3].hidden = True

    assert "Hidden rows are included: 1" in told(
        epose.read(workbook(Stops=STOPS, edit=hide), capacity=9)
    )


def test_two_tables_need_a_choice_and_merged_cells_are_refused():
    with pytest.raises(epose.InputError, match=r"Monday, Tuesday.*--sheet"):
        epose.read(workbook(Monday=STOPS, Tuesday=STOPS[:3]), capacity=9)
    assert epose.read("book.xlsx", capacity=9, sheet="Tuesday").ids == ["Depot", "A"]
    with pytest.raises(epose.InputError, match="lines 3 to 4, column load: the cells are merged"):
        epose.read(workbook(S=STOPS, edit=lambda book: book["S"].merge_cells("D3:D4")), capacity=9)


def test_a_stray_space_in_the_last_cell_changes_nothing():
    def stray(book):
        book["Stops"]["XFD300000"] = " "  # as a full rectangle, that would be 5 billion cells

    assert epose.read(workbook(Stops=STOPS, edit=stray), capacity=9).ids == ["Depot", "A", "B"]


@pytest.mark.parametrize("example", ["shops.vrp", "minutes.csv", "village.osm"])
def test_gzipped_files_are_read(example):
    Path(f"{example}.gz").write_bytes(gzip.compress((EXAMPLES / example).read_bytes()))
    packed, plain = epose.read(f"{example}.gz"), epose.read(EXAMPLES / example)
    assert (packed.name.removesuffix(".osm"), packed.ids) == (plain.name, plain.ids)


def test_damaged_and_oversized_archives_are_refused(monkeypatch):
    packed = gzip.compress(b"x,y\n" + b"1,1\n" * 9999)
    Path("cut.gz").write_bytes(packed[:-20])
    with pytest.raises(epose.InputError, match="damaged gzip"):
        epose.read("cut.gz")
    with zipfile.ZipFile("other.xlsx", "w") as archive:
        archive.writestr("readme.txt", "no workbook")
    with pytest.raises(epose.InputError, match="not a readable spreadsheet"):
        epose.read("other.xlsx")
    pickled = io.BytesIO()
    np.save(pickled, np.array([[{}]]))
    Path("objects.npy").write_bytes(pickled.getvalue())
    with pytest.raises(epose.InputError, match="not a readable matrix"):
        epose.read("objects.npy")
    Path("large.gz").write_bytes(packed)
    monkeypatch.setattr("epose.system.files.MAX_FILE_BYTES", 9999)
    with pytest.raises(epose.InputError, match="expands beyond the limit"):
        epose.read("large.gz")
