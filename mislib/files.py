"""Versioned `.npz` files, written atomically and read without pickle."""

import json
import os
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

PathLike = str | os.PathLike[str]
_HEADER = "header"


def write(
    path: PathLike, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file whole."""
    target = Path(path).expanduser().resolve()
    text = json.dumps({"format": f"mislib {kind}", "version": version, **header})
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            np.savez(
                file, allow_pickle=False, **{_HEADER: np.frombuffer(text.encode(), "u1")}, **arrays
            )
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}; nothing was saved", str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def read(path: PathLike, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays of a file that `write` made."""
    with Path(path).expanduser().open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive[_HEADER].tobytes())
            found = header["format"], header["version"]
            arrays = {name: archive[name] for name in archive.files}
        except (zipfile.BadZipFile, ValueError, LookupError, TypeError, EOFError, OSError) as error:
            raise ValueError(f"{path} is not a mislib {kind}, or is damaged ({error})") from error
    if found[0] != f"mislib {kind}":
        raise ValueError(f"{path} holds a {found[0]}, not a mislib {kind}")
    if found[1] != version:
        raise ValueError(f"{path} has format version {found[1]}: it needs a newer mislib")
    return header, arrays
