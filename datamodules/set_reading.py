"""A user's files, folders and patterns as one set of instances."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from epose.datamodules.array_files import holds_arrays, read_arrays
from epose.datamodules.data_settings import FileSettings
from epose.datamodules.instance_sets import Group, InstanceSet, depot_first
from epose.datamodules.standard import SEEDS, shipped_references, standard_set
from epose.envs import Env
from epose.envs.whole_loads import are_divided
from epose.errors import InputError, require
from epose.formats.reading import read
from epose.problem.instance import NodeInstance
from epose.problem.options import MAX_POLICY_NODES, require_within
from epose.system.files import check_readable

Sources = str | Path | Sequence[str | Path]
_COMPANIONS = (".sol", ".tour", ".md", ".png", ".json", ".yaml")  # of instances in a folder


def read_set(sources: Sources, env: Env, settings: FileSettings) -> InstanceSet:
    """A file that was named must be usable. One that a folder or pattern holds may be skipped."""
    sources = [sources] if isinstance(sources, str | Path) else sources
    found = InstanceSet(" ".join(map(str, sources)), [])
    for path, was_named in dict(pair for s in sources for pair in _paths(s, settings)).items():
        check_readable(path)
        try:
            reader = _array_groups if holds_arrays(path) else _instance_groups
            found.groups += reader(path, env, settings, found)
        except InputError as error:
            message = f"{path}: {_in_our_terms(str(error).removeprefix(f'{path}: '))}"
            require(not was_named, message)
            found.notes.append(f"skipped {message}")
    require(found.groups, f"{found.label} holds no usable instance; {'; '.join(found.notes[:1])}")
    return found


def _in_our_terms(message: str) -> str:
    """The readers name the options of `epose solve` as remedies."""
    message = re.sub(r"--capacity( \(or --problem.*\))?", "data.capacity", message)
    if message.endswith("needs capacity"):
        return f"{message}; give data.capacity"
    return message + " (these options are for epose solve, so change the file)" * ("--" in message)


def _paths(source: str | Path, settings: FileSettings) -> Iterator[tuple[Path, bool]]:
    path = Path(source).expanduser()
    if path.is_file() or not (path.is_dir() or glob.has_magic(str(path))):
        yield path, True
        return
    inside = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))
    files = [
        file
        for file in sorted(inside)
        if file.is_file()
        and not file.name.startswith(".")
        and file.suffix.lower() not in _COMPANIONS
        and file.resolve() != Path(settings.references or "").resolve()
    ]
    require(files, f"{source}: no files of instances are there")
    yield from ((file, False) for file in files)


def _array_groups(path: Path, env: Env, settings: FileSettings, found: InstanceSet) -> list[Group]:
    groups: list[Group] = []
    for given, references in read_arrays(path):
        require_within(given.nodes, MAX_POLICY_NODES, "nodes")
        if settings.capacity is not None:
            given = given.replace(capacity=np.array(settings.capacity))
        first = sum(group.arrays.size for group in groups)
        group = Group.of(env.accept(given, settings.demand_units), str(path), references, first)
        is_auto = settings.demand_units == "auto" and {"demand", "capacity"} <= vars(given).keys()
        if is_auto and are_divided(np.atleast_2d(given.demand).astype(float), given.capacity):
            found.notes.append(f"{path}: the demands were read as shares of the capacity")
        if np.isfinite(references).any():
            found.reference_source = "given with the instances"
        elif solver := _add_standard_references(group, env):
            found.reference_source = solver
        groups.append(group)
    return groups


def _add_standard_references(group: Group, env: Env) -> str:
    """Other toolkits save the standard sets as files, and those have references."""
    size, count = group.arrays.nodes - env.has_depot, group.arrays.size
    for split in SEEDS:
        references, solver = shipped_references(env.name, size, count, split)
        if not (known := int(np.isfinite(references).sum())):
            continue
        given, standard = group.arrays.select(slice(known)), standard_set(env, size, known, split)
        if all(
            np.allclose(vars(given)[n], a, rtol=0, atol=1e-6) for n, a in vars(standard).items()
        ):
            group.references = references
            return solver
    return ""


def _instance_groups(
    path: Path, env: Env, settings: FileSettings, found: InstanceSet
) -> list[Group]:
    options: dict[str, Any] = {} if settings.capacity is None else {"capacity": settings.capacity}
    if getattr(env, "splits_deliveries", False):
        options["problem"] = "sdvrp"
    instance = read(path, **options)
    if not isinstance(instance, NodeInstance) or instance.matrix is not None:
        raise InputError("a policy needs stops with coordinates")
    require_within(instance.size, MAX_POLICY_NODES, "nodes")
    require(instance.max_length is None, f"{env.name} has no limit on a route's length")
    given, order = env.arrays_of(instance), depot_first(instance)
    for name, is_stated in (("closes", instance.rules), ("demand", instance.problem != "tsp")):
        require(
            name in vars(given) or not is_stated,
            f"it has {'demands' if name == 'demand' else 'time or fleet rules'}, "
            f"which {env.name} would ignore",
        )
    given = given.map(lambda field: field[:, order] if field.shape[1:2] == order.shape else field)
    note = "limits on the number of vehicles do not bind a policy"
    if instance.problem != "tsp" and instance.vehicles and note not in found.notes:
        found.notes.append(note)
    return [Group(env.accept(given, "raw"), [str(path)], np.full(1, np.nan), instance)]
