"""Finished runs in one SQLite file, where each write is a transaction.

Version 1 has two tables. `identity` holds JSON that recognises the study. `runs` holds, for each
method and seed, the values at the checkpoints and the final point as little-endian float64, with
a CRC-32 of both. Failed runs are not kept, so they are tried again.
"""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from mislib.files import PathLike
from mislib.studies.identity import Identity, same
from mislib.studies.jobs import Outcome

VERSION = 1
_APPLICATION = int.from_bytes(b"misl")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE identity (aspect TEXT PRIMARY KEY, content TEXT)",
    "CREATE TABLE runs (method TEXT, seed TEXT, curve BLOB, answer BLOB, crc INTEGER,"
    " PRIMARY KEY (method, seed))",
)


class Store:
    """An open store, which is known to hold this study and no other."""

    def __init__(self, path: PathLike, database: sqlite3.Connection, identity: Identity) -> None:
        self._path, self._database = path, database
        if self._pragma("page_count") == 0 == Path(path).stat().st_size:
            self._create(identity)
        self._check_format()
        stored = dict(database.execute("SELECT aspect, content FROM identity"))
        for aspect, content in identity.items():
            if aspect not in stored or not same(json.loads(stored[aspect]), content):
                raise ValueError(f"{path} holds a study with another {aspect}: use a new store")

    def load(self, method: str) -> Iterator[Outcome]:
        """The finished runs of one method."""
        query = "SELECT seed, curve, answer, crc FROM runs WHERE method = ?"
        for seed, curve, answer, crc in self._database.execute(query, (method,)):
            if crc != zlib.crc32(curve + answer):
                raise ValueError(f"{self._path} is damaged at seed {seed} of {method!r}")
            yield Outcome(int(seed), np.frombuffer(curve, "<f8"), np.frombuffer(answer, "<f8"))

    def add(self, method: str, outcomes: Iterable[Outcome]) -> None:
        """Keep the runs that finished: all of them, or none if the write fails."""
        with self._database:
            for seed, *arrays, error in outcomes:
                if error is None:
                    curve, answer = (np.asarray(array, "<f8").tobytes() for array in arrays)
                    row = (method, str(seed), curve, answer, zlib.crc32(curve + answer))
                    self._database.execute("INSERT OR IGNORE INTO runs VALUES (?,?,?,?,?)", row)

    def _pragma(self, name: str) -> object:
        return self._database.execute(f"PRAGMA {name}").fetchone()[0]

    def _create(self, identity: Identity) -> None:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            if self._pragma("application_id") == 0:  # or another process has just been here
                for statement in _SCHEMA:
                    self._database.execute(statement)
                rows = [(aspect, json.dumps(content)) for aspect, content in identity.items()]
                self._database.executemany("INSERT INTO identity VALUES (?,?)", rows)

    def _check_format(self) -> None:
        if self._pragma("application_id") != _APPLICATION:
            raise ValueError(f"{self._path} is not a mislib study")
        if (version := self._pragma("user_version")) != VERSION:
            raise ValueError(f"{self._path} has format version {version}: it needs a newer mislib")
        cut = Path(self._path).stat().st_size % int(str(self._pragma("page_size")))
        if cut or self._pragma("quick_check") != "ok":
            raise ValueError(f"{self._path} is a damaged mislib study")


@contextlib.contextmanager
def open_store(path: PathLike, identity: Identity) -> Iterator[Store]:
    """Open or create a store. A file that is anything else is refused, and left as it is."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise ValueError(f"{path} is a folder, but a store is one file: try {path / 'study.db'}")
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as database:
            yield Store(path, database, identity)
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot use the store {path}: {error}. Runs in it are safe") from error
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{path} is not a mislib study, or is damaged ({error})") from error
