"""Seeded instances in the formats of the routing literature, as text."""

import math
from collections.abc import Iterable

import numpy as np

CAPACITY = 200
_DAY = 600_000  # about four times across the map
_SERVICE = 5000
_DEPOTS = 4

Rows = Iterable[Iterable]


def stops(count: int) -> list[tuple[int, int, int, int]]:
    """Rows of id, x, y and demand around a few towns. The first is the depot."""
    random = np.random.default_rng(count)
    towns = random.uniform(20_000, 80_000, (12, 2))
    places = random.normal(towns[random.integers(12, size=count)], 6000).astype(int)
    demand = np.append(0, random.integers(1, 25, count - 1))
    return list(map(tuple, np.column_stack([np.arange(1, count + 1), places, demand]).tolist()))


def lines(rows: Rows, separator: str = " ") -> str:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def tour(count: int) -> str:
    return _vrplib(count, "TSP", {}, {})


def loads(count: int) -> str:
    return _vrplib(count, "CVRP", {"CAPACITY": CAPACITY}, _demands(count))


def split_loads(count: int) -> str:
    rows = stops(count)
    demands = [3 * row[3] for row in rows[1:]]
    return lines([(count - 1, CAPACITY), demands, *(row[1:3] for row in rows)])


def windows(count: int) -> str:
    """In Solomon's layout."""
    rows = [
        (node - 1, x, y, demand, *window, _SERVICE * (node > 1))
        for (node, x, y, demand), window in zip(stops(count), _windows(count), strict=True)
    ]
    header = "CUST NO. XCOORD. YCOORD. DEMAND READY TIME DUE DATE SERVICE TIME"
    return f"day\nVEHICLE\nNUMBER CAPACITY\n{count} {CAPACITY}\nCUSTOMER\n{header}\n{lines(rows)}"


def fleet(count: int) -> str:
    """Three types of vehicle, which together carry 1.4 times the demand."""
    kinds = [(100, 20_000, 1), (200, 50_000, 1.3), (400, 90_000, 1.8)] * (count // 40 + 1)
    names = "CAPACITY", "VEHICLES_FIXED_COST", "VEHICLES_UNIT_DISTANCE_COST"
    sections = {name: [[kind[k]] for kind in kinds] for k, name in enumerate(names)}
    return _vrplib(count, "HFVRP", {"VEHICLES": len(kinds)}, _demands(count) | sections)


def depots(count: int) -> str:
    homes = [[1 + vehicle % _DEPOTS] for vehicle in range(count // 8 + _DEPOTS)]
    return _with_windows(count, "MDVRPTW", len(homes), {"VEHICLES_DEPOT": homes}, _DEPOTS)


def reloads(count: int) -> str:
    """One trip each would not do."""
    vehicles = count // 10 + 2
    sections = {"VEHICLES_RELOAD_DEPOT": [[1]] * vehicles}
    return _with_windows(count, "MTVRPTWR", vehicles, sections, capacity=CAPACITY // 2)


def prizes(count: int) -> str:
    """The fleet has room for about half of the stops."""
    worth = np.random.default_rng(count).integers(2000, 30_000, (count - 1, 1)).tolist()
    return _with_windows(count, "PCVRPTW", count // 30 + 1, {"PRIZE": [[0], *worth]})


def pickups(count: int) -> str:
    demand = [row[3] for row in stops(count)]
    returns = [0, *demand[:0:-1]]
    rows = [(0, 0, 10**8, 0, *amounts) for amounts in zip(returns, demand, strict=True)]
    return _vrplib(count, "VRPSPD", {"CAPACITY": CAPACITY}, {"PICKUP_AND_DELIVERY": rows})


def _windows(count: int, depots: int = 1) -> list[tuple[int, int]]:
    """Each is a tenth of the day wide."""
    opens = np.random.default_rng(count).integers(_DAY // 8, 2 * _DAY // 3, count - depots)
    return [(0, _DAY)] * depots + [(start, start + _DAY // 10) for start in opens.tolist()]


def _demands(count: int, depots: int = 1) -> dict[str, Rows]:
    return {"DEMAND": [[demand * (node > depots)] for node, *_, demand in stops(count)]}


def _with_windows(
    count: int,
    kind: str,
    vehicles: int,
    sections: dict[str, Rows],
    depots: int = 1,
    capacity: int = CAPACITY,
) -> str:
    keywords = {"VEHICLES": vehicles, "CAPACITY": capacity, "SERVICE_TIME": _SERVICE}
    sections = _demands(count, depots) | {"TIME_WINDOW": _windows(count, depots)} | sections
    return _vrplib(count, kind, keywords, sections, depots)


def _vrplib(
    count: int, kind: str, keywords: dict[str, int], sections: dict[str, Rows], depots: int = 1
) -> str:
    """The rows of each section get their numbers here."""
    head = {"TYPE": kind, "DIMENSION": count, "EDGE_WEIGHT_TYPE": "EUC_2D"} | keywords
    text = lines(head.items(), ": ")
    for name, rows in ({"NODE_COORD": [row[1:3] for row in stops(count)]} | sections).items():
        text += f"{name}_SECTION\n" + lines((k, *row) for k, row in enumerate(rows, 1))
    return text + ("DEPOT_SECTION\n" + lines(zip([*range(1, depots + 1), -1]))) * (kind != "TSP")


def side(streets: int) -> int:
    """The junctions along one side of a grid with about that many streets."""
    return round(math.sqrt(streets / 2)) + 1


def grid(count: int) -> list[tuple[int, int, int, int]]:
    """About `count` rows of from, to, cost and demand, on junctions numbered from 1."""
    junctions = np.arange(1, side(count) ** 2 + 1).reshape(side(count), -1)
    ends = [np.stack([j[:-1].ravel(), j[1:].ravel()], 1) for j in (junctions, junctions.T)]
    figures = np.random.default_rng(count).integers(1, (99, 10), (2 * len(ends[0]), 2))
    return list(map(tuple, np.hstack([np.vstack(ends), figures]).tolist()))


def streets(count: int) -> str:
    edges = grid(count)
    head = f"VERTICES : {side(count) ** 2}\nARISTAS_REQ : {len(edges)}\nARISTAS_NOREQ : 0\n"
    rows = "".join("( {}, {}) coste {} demanda {}\n".format(*edge) for edge in edges)
    return f"NOMBRE : grid\n{head}CAPACIDAD : {CAPACITY}\nLISTA_ARISTAS_REQ :\n{rows}DEPOSITO : 1\n"


def streets_with_dumps(count: int) -> str:
    edges, junctions = grid(count), side(count) ** 2
    rows = "".join(
        f"({tail},{head}) serv_cost {4 * cost} trave_cost {cost} demand {demand}\n"
        for tail, head, cost, demand in edges
    )
    return (
        f"NAME : grid\nREQ_EDGES : {len(edges)}\nCAPACITY : {CAPACITY}\nDUMPING_COST : 300\n"
        f"MAX_TRIP : 28800\nLIST_REQ_EDGES :\n{rows}DEPOT : 1\n"
        f"DUMPING_SITES : {junctions // 3},{2 * junctions // 3}\n"
    )
