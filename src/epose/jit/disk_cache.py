"""Where compiled kernels are kept. A cache only saves time, so its faults must stop nothing."""

import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_dir

_PACKAGE = Path(__file__).parents[1]


class _HealingCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(sig, data)


def cache_for(function: Callable) -> FunctionCache | None:
    folder = _cache_folder() / _source_digest(Path(inspect.getfile(function)).parent)
    if not _is_writable(folder):
        return None
    settings = vars(numba.config)
    configured, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(folder)
    try:
        return _HealingCache(function)
    except RuntimeError:  # Numba found no folder that it may write to
        return None
    finally:
        settings["CACHE_DIR"] = configured


def can_cache() -> bool:
    """Locked-down containers have no writable home."""
    return _is_writable(_cache_folder())


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def _cache_folder() -> Path:
    return Path(vars(numba.config)["CACHE_DIR"] or user_cache_dir("epose"))


@cache
def _source_digest(folder: Path) -> str:
    """Numba misses changes to a callee in another file, so the cache is keyed on all of them."""
    files = {_PACKAGE / "problem" / "distance_metrics.py"}
    for shared in (_PACKAGE / "jit", _PACKAGE / "tasks", folder):
        files.update(shared.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:16]
