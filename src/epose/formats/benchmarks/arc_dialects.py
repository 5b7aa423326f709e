"""The arc routing benchmark dialects: keyword lists and tables, in three languages."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epose.errors import InputError, require
from epose.formats.benchmarks.numbers import header_count, header_number, not_a_number
from epose.problem.edges import Edges
from epose.problem.operations import Operations, Site, Vehicle
from epose.problem.options import MAX_EDGES, MAX_REQUIRED_EDGES, Options, require_within
from epose.system.text import is_number

_SPELLINGS = {
    "required edges": "ARISTAS_REQ EDGES_REQ REQ_EDGES REQUIRED_EDGES ARESTAS_REQUERIDAS",
    "other edges": "ARISTAS_NOREQ EDGES_NOREQ NOREQ_EDGES NON_REQUIRED_EDGES "
    "ARESTAS_NAO_REQUERIDAS",
    "required arcs": "REQ_ARCS",
    "other arcs": "NOREQ_ARCS",
    "capacity": "CAPACITY CAPACIDAD CAPACIDADE",
    "depot": "DEPOT DEPOSITO",
    "dumping cost": "DUMPING_COST",
    "dumps": "DUMPING_SITES",
    "shift": "MAX_TRIP",
    # Totals are unreliable, and the vehicle count is a lower bound rather than a limit.
    "remark": "NAME NOMBRE NOME COMMENT COMENTARIO VERTICES NODES VEHICLES VEHICULOS VEICULOS "
    "UPPER_BOUND LOWER_BOUND TIPO_COSTES TIPO_COSTES_ARISTAS COSTE_TOTAL_REQ "
    "TOTAL_COST_OF_REQUIRED_EDGES CUSTO_TOTAL_DAS_ARESTAS_REQUERIDAS",
}
_MEANING = {key: meaning for meaning, keys in _SPELLINGS.items() for key in keys.split()}
_GROUPS = ("required edges", "other edges", "required arcs", "other arcs")
_LABELS = {"coste": "cost", "trav_cost": "cost", "trave_cost": "cost", "demanda": "demand"}
_LISTED_ROW = re.compile(r"\(\s*(-?\d{1,15})\s*,\s*(-?\d{1,15})\s*\)(.*)")

_COUNT_KEYS = "|".join(key for group in _GROUPS for key in _SPELLINGS[group].split())
SIGNATURE = re.compile(rf"(?im)^[ \t]*(?:{_COUNT_KEYS.replace('_', '[-_ ]+')})[ \t]*:")

_Header = dict[str, tuple[str, str, int]]  # by meaning: the key, its value and its line


class _Row(NamedTuple):
    tail: int
    head: int
    cost: float
    service_cost: float
    demand: float
    group: str
    line: int


def read_carp(text: str) -> Edges:
    header: _Header = {}
    rows: list[_Row] = []
    group = None
    for line, content in enumerate(map(str.strip, text.split("\n")), 1):
        key, colon, value = content.partition(":")
        key = re.sub(r"[-\s]+", "_", key.strip().upper())
        if key in ("END", "EOF"):
            break
        if content.startswith("("):
            rows.append(_listed_row(content, group, line))
        elif content[:1].isdigit() and header:
            rows.append(_table_row(content, line))
        elif "LIST" in key:
            group = _group(is_required="NOREQ" not in key, is_oneway="ARCS" in key)
        elif colon and key in _MEANING:
            header[_MEANING[key]] = key, value.strip(), line
            _check_claimed_size(_MEANING[key], header)
        elif content.strip("-=_* ") and header and not key.startswith(("NODES_", "NODOS_")):
            raise InputError(f"line {line}: {content[:40]!r} is unsupported; remove or correct it")
    _check_counts(header, rows)
    for meaning in ("capacity", "depot"):
        require(meaning in header, f"{meaning.upper()} is missing")
    require(rows, "there are no edges")
    tails, heads, cost, service_cost, demand, groups, lines = zip(*rows, strict=True)
    edges = Edges(
        tails,
        heads,
        np.array(cost),
        np.array(demand),
        required=np.char.startswith(groups, "required"),
        oneway=np.char.endswith(groups, "arcs"),
        service_cost=np.array(service_cost),
        dumping_cost=_optional_number(header, "dumping cost"),
        stated=Options(
            capacity=header_number(*header["capacity"]), depot=_vertices(*header["depot"], 1)[0]
        ),
        line_of=lines.__getitem__,
    )
    _add_dumps(edges, header)
    return edges


def _group(is_required: bool, is_oneway: bool = False) -> str:
    return f"{'required' if is_required else 'other'} {'arcs' if is_oneway else 'edges'}"


def _optional_number(header: _Header, meaning: str) -> float:
    return header_number(*header[meaning]) if meaning in header else 0.0


def _add_dumps(edges: Edges, header: _Header) -> None:
    """Costs are times here, and MAX_TRIP bounds a whole route with all its dumps."""
    shift, dumping = _optional_number(header, "shift"), edges.dumping_cost
    if "dumps" in header:
        edges.dumping_cost = 0.0
        edges.operations = Operations(
            fleet=[Vehicle(count=None, max_duration=shift or None)],
            sites=[Site(vertex, dumping, dumping) for vertex in _vertices(*header["dumps"])],
            unload_last=True,
        )
    elif shift:
        require(shift > dumping, f"MAX_TRIP {shift:g} leaves no time beside DUMPING_COST")
        edges.stated = replace(edges.stated, max_length=shift - dumping)


def _vertices(key: str, value: str, line: int, most: float = np.inf) -> list[int]:
    words = value.replace(",", " ").split()
    require(
        0 < len(words) <= most and all(re.fullmatch(r"-?\d{1,15}", word) for word in words),
        f"line {line}: {key} must be {'a vertex' if most == 1 else 'vertices'}, not {value[:40]!r}",
    )
    return list(dict.fromkeys(map(int, words)))


def _listed_row(content: str, group: str | None, line: int) -> _Row:
    """`( 1, 2) coste 3 demanda 4`, under the heading of its list."""
    match = _LISTED_ROW.fullmatch(content)
    words = match[3].lower().split() if match else []
    fields = {_LABELS.get(k, k): v for k, v in zip(words[::2], words[1::2], strict=False)}
    is_required = group.startswith("required") if group else "demand" in fields
    needed = {"cost", "demand"} if is_required else {"cost"}
    if (
        not match
        or len(words) % 2
        or not needed <= fields.keys() <= {"cost", "demand", "serv_cost"}
    ):
        raise InputError(
            f"line {line}: cannot read {content[:60]!r}; write ( from, to) cost C"
            + " demand D" * is_required
        )
    cost = _number(fields["cost"], line)
    service_cost = _number(fields.get("serv_cost", fields["cost"]), line)
    demand = _number(fields.get("demand", "0"), line)
    require(is_required or not demand, f"line {line}: an edge that is not required has a demand")
    group = group or _group(is_required)
    return _Row(int(match[1]), int(match[2]), cost, service_cost, demand, group, line)


def _table_row(content: str, line: int) -> _Row:
    words = content.split()
    if len(words) != 4 or not all(word.isdecimal() and len(word) < 16 for word in words[:2]):
        raise InputError(f"line {line}: cannot read {content[:60]!r}; write: from to cost demand")
    cost, demand = _number(words[2], line), _number(words[3], line)
    return _Row(int(words[0]), int(words[1]), cost, cost, demand, _group(demand != 0), line)


def _number(word: str, line: int) -> float:
    if not is_number(word):
        raise not_a_number(word, line)
    return float(word)


def _check_claimed_size(meaning: str, header: _Header) -> None:
    if meaning in _GROUPS:
        limit = MAX_REQUIRED_EDGES if meaning.startswith("required") else MAX_EDGES
        require_within(header_count(*header[meaning]), limit, meaning)


def _check_counts(header: _Header, rows: list[_Row]) -> None:
    for group in _GROUPS:
        if group in header:
            key, value, line = header[group]
            found = sum(row.group == group for row in rows)
            require(
                found == header_count(key, value, line),
                f"line {line}: {key} says {value}, but {found} were found; correct either",
            )
