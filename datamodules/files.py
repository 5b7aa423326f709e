"""Test sets saved by RL4CO (.npz) and by the Attention Model (.pkl)."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from epose.datamodules.standard import Arrays
from epose.errors import InputError, require
from epose.problem.loads import Loads
from epose.problem.validation import require_usable
from epose.system.files import check_readable

# All that a pickle of NumPy arrays refers to. None of it runs code from the file.
_ARRAY_PARTS = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"}
_ARRAY_MODULES = {"numpy"} | {
    f"numpy.{core}.{module}" for core in ("core", "_core") for module in ("multiarray", "numeric")
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_array = module in _ARRAY_MODULES and name in _ARRAY_PARTS
        require(
            is_array or (module, name) == ("_codecs", "encode"),
            f"it refers to {module}.{name}, but only lists, numbers and arrays are loaded",
        )
        return super().find_class(module.replace(".core.", "._core."), name)


def read_dataset(path: Path, problem: str) -> tuple[Arrays, int]:
    """Every instance in the file, and the number of load units per 1 of its demands."""
    check_readable(path)
    try:
        require(path.suffix.lower() in (".npz", ".pkl"), "data.file must be a .npz or .pkl file")
        fields = _read_npz(path) if path.suffix.lower() == ".npz" else _read_pickle(path)
        return _checked(fields, problem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # damaged archives and pickles fail in too many ways to list
        raise InputError(f"{path} is damaged or not a set of instances ({error})") from None


def _read_npz(path: Path) -> dict[str, np.ndarray]:
    with np.load(path, allow_pickle=False) as archive:
        require("locs" in archive, "there is no array named locs")
        unsupported = set(archive) - {"locs", "depot", "demand", "capacity"}
        require(not unsupported, f"the arrays {', '.join(sorted(unsupported))} are unsupported")
        return dict(archive)


def _read_pickle(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        rows = _DataUnpickler(file).load()
    if np.ndim(rows[0][1]) < 2:
        return {"locs": np.array(rows, float)}
    names = ("depot", "locs", "demand", "capacity")
    columns = zip(*rows, strict=True)
    return {name: np.array(column, float) for name, column in zip(names, columns, strict=True)}


def _checked(fields: dict[str, np.ndarray], problem: str) -> tuple[Arrays, int]:
    locs = fields["locs"].astype(float)
    require(
        locs.ndim == 3 and locs.shape[2] == 2 and locs.size,
        f"coordinates must have the shape (instances, nodes, 2), not {locs.shape}",
    )
    require(
        ("demand" in fields) == (problem != "tsp"),
        f"it holds {'vehicle routing' if 'demand' in fields else 'TSP'} instances, "
        f"but the checkpoint is for {problem}",
    )
    require_usable(locs, "coordinate", "instance {}".format, signed=True)
    if problem == "tsp":
        return Arrays.of_tours(locs), 1
    require({"depot", "capacity"} <= set(fields), "demands need the arrays depot and capacity")
    require(fields["demand"].shape == locs.shape[:2], "there must be one demand per customer")
    depot = fields["depot"].astype(float).reshape(len(locs), 2)
    capacity = np.broadcast_to(fields["capacity"].reshape(-1, 1), (len(locs), 1))
    # Through text, a float32 0.1 becomes the 0.1 that was meant.
    both = np.hstack([_as_written(fields["demand"]), _as_written(capacity)])
    require_usable(depot, "coordinate", "instance {}".format, signed=True)
    require_usable(both, "demand or capacity", "instance {}".format)
    loads = Loads.of(both.ravel(), None)
    units = loads.demand.reshape(both.shape)
    for row in np.flatnonzero(units[:, -1] == 0):
        raise InputError(f"instance {row}: the capacity is 0")
    return Arrays.of_fleets(depot, locs, units[:, :-1], units[:, -1]), loads.scale


def _as_written(values: np.ndarray) -> np.ndarray:
    distinct, which = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(float)[which].reshape(values.shape)
