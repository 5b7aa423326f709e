"""Where a run writes. No run may overwrite another's results."""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from epose.errors import InputError, require
from epose.system.files import as_path, check_writable, make_folder


def claim_folder(chosen: str | None, label: str, results: Sequence[str]) -> Path:
    """The chosen folder if it holds none of these `results` yet, or else a new one under runs/."""
    if chosen is None:
        chosen = f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{label}-{secrets.token_hex(4)}"
    folder = as_path(chosen)
    make_folder(folder)
    taken = f"{folder} already holds the results of another run; choose another out_dir"
    for name in results:
        require(not (folder / name).exists(), taken)
        check_writable(folder / name)
    try:  # of two runs that start together, one fails here
        (folder / results[0]).touch(exist_ok=False)
    except FileExistsError:
        raise InputError(taken) from None
    return folder
