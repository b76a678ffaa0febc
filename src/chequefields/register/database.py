"""The connection to a register's file: creation, migration and transactions."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chequefields.errors import InputError
from chequefields.register import schema
from chequefields.register.errors import StorageError
from chequefields.system import create_private_directory

IN_MEMORY = ":memory:"
_BUSY_TIMEOUT_SECONDS = 60
_RETRY_INTERVAL_SECONDS = 0.02
_FILE_MODE = 0o600


def get_default_path() -> Path:
    """Return the register that `serve` uses by default, in the user's data directory."""
    from platformdirs import user_data_path

    return user_data_path("chequefields", appauthor=False) / "register.sqlite"


class Database:
    """One thread-safe connection. Other processes may use the same file at the same time.

    Raises:
        InputError: If the file is not a register, or is from a newer release.
        StorageError: If it cannot be created or opened.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = IN_MEMORY if os.fspath(path) == IN_MEMORY else os.fspath(Path(path).absolute())
        self._lock = threading.RLock()
        with self._convert_errors():
            if self.path != IN_MEMORY:
                _create_private_file(Path(self.path))
            self._connection = sqlite3.connect(
                self.path, timeout=_BUSY_TIMEOUT_SECONDS, autocommit=True, check_same_thread=False
            )
        try:
            self._initialize()
        except BaseException:
            self._connection.close()
            raise

    @contextmanager
    def begin(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Run a transaction. A write is on disk when the block ends, and is rolled back if it raises."""
        with self._lock, self._convert_errors():
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield self._connection
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")

    def release_free_pages(self) -> None:
        """Shrink the file, and empty the write-ahead log, which may still hold deleted content."""
        with self._lock, self._convert_errors():
            self._connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _initialize(self) -> None:
        with self.begin():
            version = self._get_version()
        with self._convert_errors():
            self._connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                "PRAGMA temp_store = MEMORY;"
            )
            if version == 0:
                self._connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._enable_wal()
        if version == len(schema.MIGRATIONS):
            return
        with self.begin(write=True) as connection:
            # Another process may have migrated the file since the version was read.
            for migration in schema.MIGRATIONS[self._get_version() :]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _get_version(self) -> int:
        application_id, version, object_count = self._connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application_id != schema.APPLICATION_ID and (application_id or version or object_count):
            raise InputError(f"{self.path} is not a register: it is another program's database")
        if version > len(schema.MIGRATIONS):
            raise InputError(f"{self.path} has register version {version}, which needs a newer chequefields")
        return int(version)

    def _enable_wal(self) -> None:
        """Retry, since SQLite does not apply the busy timeout to a change of journal mode."""
        deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_INTERVAL_SECONDS)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError, sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                raise InputError(f"{self.path} is not a register: it is not a SQLite file") from None
            raise StorageError(f"cannot use the register {self.path}: {error}") from error
        except OSError as error:
            raise StorageError(f"cannot use the register {self.path}: {error.strerror}") from error


def _create_private_file(path: Path) -> None:
    """Create `path` if it is missing, for its owner alone. SQLite gives the log files the same mode."""
    create_private_directory(path.parent)
    # An existing file is not opened: closing it would release this process's SQLite locks on it.
    with suppress(FileExistsError):
        path.touch(_FILE_MODE, exist_ok=False)
    if path.is_file() and path.stat().st_size == 0:
        path.chmod(_FILE_MODE)
