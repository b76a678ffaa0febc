"""A lock that keeps two runs from writing one output."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from chequefields.system import create_private_directory, open_private_file


class OutputError(ValueError):
    """The output exists already, is in use, or cannot be resumed."""


@contextmanager
def lock_output(path: Path) -> Iterator[None]:
    """Hold an exclusive lock for the file or directory `path`, or raise `OutputError` at once.

    The lock is on a hidden file beside it, since the output itself may be replaced. The operating system
    releases it if the process is killed.
    """
    resolved_path = path.resolve()
    lock_path = resolved_path.with_name(f".{resolved_path.name}.lock")
    create_private_directory(lock_path.parent)
    with open_private_file(lock_path, "ab") as file:
        # A run that finished in the meantime has unlinked this file, and a third may hold the new one.
        if not (_try_lock(file) and _is_same_file(file, lock_path)):
            raise OutputError(f"{path} is locked: another run is writing it")
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot unlink an open file.
                lock_path.unlink()


def _try_lock(file: IO[bytes]) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Forked workers would inherit a flock.
    except BlockingIOError, PermissionError:
        return False
    return True


def _is_same_file(file: IO[bytes], path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
