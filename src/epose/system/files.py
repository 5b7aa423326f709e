"""Reading text, and writing files so that a crash never leaves half of one."""

import gzip
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from epose.errors import InputError, require

MAX_FILE_BYTES = 2**30
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_GZIP_START = b"\x1f\x8b"


def as_path(name: str | os.PathLike[str]) -> Path:
    """With ~ expanded, which a shell leaves alone in --out=~/plan.xlsx, and Python everywhere."""
    return Path(os.path.expanduser(name))


def check_readable(path: Path) -> None:
    require(path.exists(), f"{path}: no such file")
    require(path.is_file(), f"{path} is not a file")
    require(os.access(path, os.R_OK), f"{path}: no permission to read it")
    require(path.stat().st_size <= MAX_FILE_BYTES, f"{path} is above the limit of 1 GiB")


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The file's content, or its first bytes, unpacked if it is gzipped."""
    check_readable(path)
    with path.open("rb") as file:
        if not file.peek(2).startswith(_GZIP_START):
            return file.read(most)
        try:
            with gzip.open(file) as packed:
                size = 0
                while most is None and (chunk := packed.read(2**24)):  # before any of it is kept
                    size += len(chunk)
                    require(size <= MAX_FILE_BYTES, f"{path} expands beyond the limit of 1 GiB")
                packed.seek(0)
                return packed.read(most)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file ({error})") from None


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)


def decoded(content: bytes, source: object = "the file") -> str:
    """As text, with newlines normalised."""
    from charset_normalizer import from_bytes

    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0)
    # Valid multi-byte UTF-8 is no accident, though a table with one € may score better as cp1252.
    text = next(
        (r for r in readings if r.encoding == "utf_8" and r.multi_byte_usage), readings.best()
    )
    require(text is not None, f"{source} is not text; save it as UTF-8")
    return str(text).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def check_writable(path: Path) -> None:
    """Fail now if `path` could not be written later."""
    require(not path.is_dir(), f"cannot write {path}: it is a folder")
    require(path.parent.is_dir(), f"cannot write {path}: there is no folder {path.parent}")
    require(os.access(path.parent, os.W_OK), f"cannot write {path}: no permission")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create the folder {path}: {error.strerror}") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` on success."""
    scratch = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding=encoding, newline="")
