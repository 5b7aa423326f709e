"""Files of many instances: saved arrays and tensors, pickled lists, and lines of tours."""

import pickle
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch

from epose.envs import Arrays
from epose.errors import InputError, require
from epose.system.files import decoded, read_bytes, read_text

Fields = dict[str, np.ndarray]  # of instances of one size; `cost` holds their references

# All that a pickle of NumPy arrays refers to. None of it runs code from the file.
_ARRAY_PARTS = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"}
_ARRAY_MODULES = {"numpy"} | {
    f"numpy.{core}.{module}" for core in ("core", "_core") for module in ("multiarray", "numeric")
}
_PICKLED_FIELDS = ("depot", "locs", "demand", "capacity")
_ALIASES = {
    **dict.fromkeys(("locs", "loc", "coordinates", "node_xy"), "coords"),
    **dict.fromkeys(("demands", "node_demand"), "demand"),
    "depot_xy": "depot",
    "costs": "cost",
}
_TOUR_MARK = " output "
_LONGEST_LINE = 2**19  # bytes; enough for the coordinates of 10,000 nodes


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_array = module in _ARRAY_MODULES and name in _ARRAY_PARTS
        require(
            is_array or (module, name) == ("_codecs", "encode"),
            f"it refers to {module}.{name}, but only lists, numbers and arrays are loaded",
        )
        return super().find_class(module.replace(".core.", "._core."), name)


def holds_arrays(path: Path) -> bool:
    if path.suffix.lower() in _READERS:
        return True
    try:
        start = decoded(read_bytes(path, _LONGEST_LINE))
    except InputError:  # such as a workbook
        return False
    return bool(re.search(r"(?im)^[\d.+\-e \t\ufeff]+[ \t]output[ \t]", start))


def read_arrays(path: Path) -> list[tuple[Arrays, Any]]:
    """Runs of instances of one size, unchecked, each with its reference costs or NaN."""
    reader = _READERS.get(path.suffix.lower(), _read_tours)
    try:
        return [_with_depot(fields) for fields in reader(path)]
    except InputError:
        raise
    except Exception as error:  # damaged archives and pickles fail in too many ways to list
        require("allow_pickle" not in str(error), "it is no plain array; save one file per size")
        raise InputError(f"it is damaged or not a set of instances ({error})") from None


def _read_npz(path: Path) -> Iterator[Fields]:
    with np.load(path, allow_pickle=False) as archive:
        # This is NumPy's name for a single array that was given none.
        yield _named(archive["arr_0"] if archive.files == ["arr_0"] else archive)


def _read_npy(path: Path) -> Iterator[Fields]:
    yield _named(np.load(path, allow_pickle=False))


def _read_tensors(path: Path) -> Iterator[Fields]:
    try:
        yield _named(torch.load(path, map_location="cpu", weights_only=True))
    except pickle.UnpicklingError:
        raise InputError("only a tensor or a dict of tensors is loaded") from None


def _named(content: Any) -> Fields:
    """An array by itself holds coordinates."""
    named = content if isinstance(content, Mapping) else {"coords": content}
    return {name: np.asarray(array) for name, array in named.items()}


def _read_pickle(path: Path) -> Iterator[Fields]:
    with path.open("rb") as file:
        rows = _DataUnpickler(file).load()
    if isinstance(rows, Mapping | np.ndarray):
        yield _named(rows)
        return
    if np.ndim(rows[0][1]) < 2:
        yield from ({"locs": np.array(list(run), float)} for _, run in groupby(rows, len))
        return
    extra = len(rows[0]) - len(_PICKLED_FIELDS)
    require(
        extra == 0,
        f"its instances have {len(rows[0])} fields, and only (depot, customers, demands, capacity) "
        "are read" + ("; the rest may be a route limit or time windows" if extra > 0 else ""),
    )
    for _, run in groupby(rows, lambda row: len(row[1])):
        columns = zip(_PICKLED_FIELDS, zip(*run, strict=True), strict=True)
        yield {name: np.array(column) for name, column in columns}


def _read_tours(path: Path) -> Iterator[Fields]:
    """Each line is `x y x y ... output` and then a tour, whose length is the reference."""
    instances = []
    for number, line in enumerate(read_text(path).lower().splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        points, _, order = " ".join(line.split()).partition(_TOUR_MARK)
        try:
            coords = np.array(points.split(), float).reshape(-1, 2)
            tour = np.array(order.split(), int)
            tour = tour[:-1] if len(tour) > 1 and tour[0] == tour[-1] else tour
            tour -= tour.min()
        except ValueError:
            raise InputError(f"line {number} is not 'x y x y ... output' and a tour") from None
        require(
            sorted(tour) == list(range(len(coords))),
            f"line {number}: the tour does not visit each of the {len(coords)} nodes once",
        )
        length = np.linalg.norm(coords[tour] - coords[np.roll(tour, 1)], axis=1).sum()
        # Large sets without labels list the nodes in order, which is no reference.
        is_label = len(tour) < 10 or (tour != np.arange(len(tour))).any()
        instances.append((coords, length if is_label else np.nan))
    for _, run in groupby(instances, lambda instance: len(instance[0])):
        yield dict(zip(("locs", "cost"), map(np.array, zip(*run, strict=True)), strict=True))


_READERS = {
    ".npz": _read_npz,
    ".npy": _read_npy,
    **dict.fromkeys((".pt", ".pth"), _read_tensors),
    **dict.fromkeys((".pkl", ".pickle"), _read_pickle),
}


def _with_depot(named: Fields) -> tuple[Arrays, Any]:
    fields = {_ALIASES.get(name, name): array for name, array in named.items()}
    require(len(fields) == len(named), f"two of the arrays {', '.join(named)} mean the same")
    for name, array in fields.items():
        require(array.dtype.kind in "fiub", f"the array {name} does not hold numbers")
    require("coords" in fields, f"none of its arrays ({', '.join(named)}) is named locs or coords")
    if fields["coords"].shape[1:] == (2,):  # a single instance
        fields = {name: array[None] for name, array in fields.items()}
    coords = fields["coords"].astype(float)
    require(
        coords.ndim == 3 and coords.shape[2] == 2 and coords.size,
        f"coordinates must have the shape (instances, nodes, 2), not {coords.shape}",
    )
    if "depot" in fields:
        depots = fields.pop("depot")
        require(depots.size in (2, 2 * len(coords)), "give one depot, or one for each instance")
        depots = np.broadcast_to(depots.reshape(-1, 1, 2), (len(coords), 1, 2))
        coords = np.concatenate([depots, coords], axis=1)
    costs = fields.pop("cost", np.full(len(coords), np.nan)).reshape(-1)
    require(len(costs) == len(coords), "there must be one cost per instance")
    return Arrays(**fields | {"coords": coords}), costs
