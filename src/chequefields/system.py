"""Access to the operating system: the CPU count, memory limits and owner-only files."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal

_OWNER_ONLY_FILE_MODE = 0o600
_OWNER_ONLY_DIRECTORY_MODE = 0o700

_is_worker_process = False


def get_cpu_count() -> int:
    """Return the number of cores that this process may use."""
    return os.process_cpu_count() or 1


def configure_worker_process() -> None:
    """Declare that this process runs one task at a time and may be aborted. Disables its core dumps."""
    global _is_worker_process
    _is_worker_process = True
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would hold cheque images.


@contextmanager
def limit_memory_growth(max_bytes: int) -> Iterator[None]:
    """Make allocations beyond `max_bytes` more address space fail, in a worker process on Linux.

    Elsewhere it does nothing: the limit applies to the whole process, and native code aborts on reaching it.
    """
    if sys.platform != "linux" or not _is_worker_process:
        yield
        return
    import resource

    previous_limits = resource.getrlimit(resource.RLIMIT_AS)
    limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + max_bytes
    if previous_limits[0] == resource.RLIM_INFINITY or limit < previous_limits[0]:
        resource.setrlimit(resource.RLIMIT_AS, (limit, previous_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, previous_limits)


def create_private_directory(path: Path) -> None:
    """Create `path` and its missing parents with owner-only permissions. Existing ones are unchanged."""
    for directory in reversed((path, *path.parents)):
        if not directory.is_dir():
            directory.mkdir(_OWNER_ONLY_DIRECTORY_MODE, exist_ok=True)


def open_private_file(path: Path, mode: Literal["wb", "xb", "ab"] = "wb") -> IO[bytes]:
    """Open `path` for writing. A file that is created or replaced is readable by its owner alone."""

    def open_descriptor(name: str, flags: int) -> int:
        descriptor = os.open(name, flags, _OWNER_ONLY_FILE_MODE)
        status = os.fstat(descriptor)
        if mode == "wb" and stat.S_ISREG(status.st_mode) and status.st_mode & 0o077:
            # FAT and SMB mounts have no permissions to change, nor has another user's file.
            with suppress(PermissionError):
                os.fchmod(descriptor, _OWNER_ONLY_FILE_MODE)
        return descriptor

    return open(path, mode, opener=open_descriptor)


@contextmanager
def replace_atomically(path: Path) -> Iterator[IO[bytes]]:
    """Yield a new file that replaces `path` once it is completely written."""
    path = path.resolve()
    if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
        with open_private_file(path) as file:
            yield file
        return
    temporary_path = path.with_name(f".{path.name}.tmp")
    try:
        with open_private_file(temporary_path) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
