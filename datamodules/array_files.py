"""Files of many instances: RL4CO's .npz, the Attention Model's .pkl, and lines of tours."""

import pickle
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from epose.envs import Arrays
from epose.errors import InputError, require
from epose.system.files import read_text

Fields = dict[str, np.ndarray]  # of instances of one size; `cost` holds their references

# All that a pickle of NumPy arrays refers to. None of it runs code from the file.
_ARRAY_PARTS = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"}
_ARRAY_MODULES = {"numpy"} | {
    f"numpy.{core}.{module}" for core in ("core", "_core") for module in ("multiarray", "numeric")
}
_PICKLED_FIELDS = ("depot", "locs", "demand", "capacity")
_ALIASES = {"locs": "coords", "demands": "demand"}
_TOUR_MARK = " output "


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_array = module in _ARRAY_MODULES and name in _ARRAY_PARTS
        require(
            is_array or (module, name) == ("_codecs", "encode"),
            f"it refers to {module}.{name}, but only lists, numbers and arrays are loaded",
        )
        return super().find_class(module.replace(".core.", "._core."), name)


def holds_arrays(path: Path) -> bool:
    if path.suffix.lower() in (".npz", ".pkl"):
        return True
    with path.open(errors="replace") as file:
        start = next((line for line in file if line.strip()), "")
    numbers, mark, _ = " ".join(start.lower().split()).partition(_TOUR_MARK)
    return bool(mark) and not numbers.strip("0123456789.+-e \ufeff")


def read_arrays(path: Path) -> list[tuple[Arrays, Any]]:
    """Runs of instances of one size, unchecked, each with its reference costs or NaN."""
    reader = {".npz": _read_npz, ".pkl": _read_pickle}.get(path.suffix.lower(), _read_tours)
    try:
        return [_with_depot(fields) for fields in reader(path)]
    except InputError:
        raise
    except Exception as error:  # damaged archives and pickles fail in too many ways to list
        raise InputError(f"it is damaged or not a set of instances ({error})") from None


def _read_npz(path: Path) -> Iterator[Fields]:
    with np.load(path, allow_pickle=False) as archive:
        yield dict(archive)


def _read_pickle(path: Path) -> Iterator[Fields]:
    with path.open("rb") as file:
        rows = _DataUnpickler(file).load()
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
        if not line.strip():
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


def _with_depot(named: Fields) -> tuple[Arrays, Any]:
    fields = {_ALIASES.get(name, name): array for name, array in named.items()}
    for name, array in fields.items():
        require(array.dtype.kind in "fiub", f"the array {name} does not hold numbers")
    require("coords" in fields, "there is no array named locs or coords")
    coords = fields["coords"].astype(float)
    require(
        coords.ndim == 3 and coords.shape[2] == 2 and coords.size,
        f"coordinates must have the shape (instances, nodes, 2), not {coords.shape}",
    )
    if "depot" in fields:
        coords = np.concatenate([fields.pop("depot").reshape(len(coords), 1, 2), coords], axis=1)
    costs = fields.pop("cost", np.full(len(coords), np.nan)).reshape(-1)
    require(len(costs) == len(coords), "there must be one cost per instance")
    return Arrays(**fields | {"coords": coords}), costs
