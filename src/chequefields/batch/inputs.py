"""The input files of a batch."""

import hashlib
import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from chequefields.errors import InputError
from chequefields.pages import Limits
from chequefields.pages.formats import HEADER_SIZE, has_image_suffix, is_input_file
from chequefields.pages.loader import read_source

STDIN = "-"


@dataclass(frozen=True)
class Input:
    """One file of a batch.

    Attributes:
        name: The `source` of its results and, unless it has `content`, its path.
        error: Why it cannot be read, if that is already known.
        content: Its bytes, if they were fetched from standard input or object storage.
    """

    name: str
    error: str | None = None
    content: bytes | None = None

    def read_content(self, limits: Limits) -> bytes:
        """Return the file's bytes, or raise `InputError`."""
        if self.error:
            raise InputError(self.error, "unreadable_file")
        return read_source(self.name if self.content is None else self.content, limits)


def compute_fingerprint(content: bytes) -> str:
    """Return "<size>:<hash>", by which `--resume` recognizes a file's content."""
    return f"{len(content)}:{hashlib.sha256(content).hexdigest()[:32]}"


def starts_with_fingerprint(content: bytes, fingerprint: str) -> bool:
    """Return whether `content` begins with the bytes that had `fingerprint`, as a finished copy does."""
    size = fingerprint.partition(":")[0]
    return size.isdecimal() and compute_fingerprint(content[: int(size)]) == fingerprint


class InputList:
    """The pending files, in a stable order and each once. A temporary database keeps memory constant.

    Attributes:
        skipped_count: How many directory entries were hidden, or neither an image, a PDF nor a ZIP.
        missing_paths: The paths given to `add_path` that do not exist.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.skipped_count = 0
        self.missing_paths: list[str] = []
        self._group_count = 0
        self._database = sqlite3.connect("")
        self._database.execute(
            "CREATE TABLE files (name BLOB PRIMARY KEY, path BLOB UNIQUE, group_number INT, error TEXT,"
            " is_done INT DEFAULT 0) WITHOUT ROWID"
        )

    def add(self, inputs: Iterable[Input]) -> None:
        """Append `inputs`, sorted by name."""
        self._group_count += 1
        directory = Path.cwd()
        rows = (
            (os.fsencode(item.name), os.fsencode(directory / item.name), self._group_count, item.error)
            for item in inputs
        )
        self._database.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, 0)", rows)

    def add_path(self, path: str) -> None:
        """Append a file, "-" for standard input, or every input file under a directory."""
        if path != STDIN and Path(path).is_dir():
            self.add(require_nonempty(self._walk_directory(Path(path)), path))
            return
        if path != STDIN and not Path(path).exists():
            self.missing_paths.append(path)
        self.add([Input(path)])

    def move_to_front(self, name: str) -> None:
        self._database.execute("UPDATE files SET group_number = 0 WHERE name = ?", (os.fsencode(name),))

    def mark_done(self, name: str) -> None:
        """Leave `name` out of iteration and of the length. `in` still finds it."""
        self._database.execute("UPDATE files SET is_done = 1 WHERE name = ?", (os.fsencode(name),))

    def close(self) -> None:
        self._database.close()

    def __contains__(self, name: str) -> bool:
        query = "SELECT 1 FROM files WHERE name = ?"
        return self._database.execute(query, (os.fsencode(name),)).fetchone() is not None

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM files WHERE NOT is_done").fetchone()[0])

    def __iter__(self) -> Iterator[Input]:
        query = "SELECT name, error FROM files WHERE NOT is_done ORDER BY group_number, name"
        for encoded_name, error in self._database.execute(query):
            name = os.fsdecode(encoded_name)
            content = sys.stdin.buffer.read(self.limits.file_bytes + 1) if name == STDIN else None
            yield Input(name, error, content)

    def _walk_directory(self, directory: Path) -> Iterator[Input]:
        try:
            with os.scandir(directory) as entries:
                for entry in entries:
                    if entry.name.startswith("."):
                        self.skipped_count += 1
                    elif entry.is_dir(follow_symlinks=False):  # Links to directories can form a cycle.
                        yield from self._walk_directory(directory / entry.name)
                    elif _is_input_entry(entry):
                        yield Input(entry.path)
                    else:
                        self.skipped_count += 1
        except OSError as error:
            yield Input(str(directory), f"the directory cannot be read: {error.strerror}")


def require_nonempty(inputs: Iterator[Input], directory: str) -> Iterator[Input]:
    """Yield `inputs` or, if there are none, `directory` itself with an error."""
    yield next(inputs, Input(directory, "the directory holds no images or PDFs"))
    yield from inputs


def _is_input_entry(entry: os.DirEntry[str]) -> bool:
    if has_image_suffix(entry.name):
        return True
    try:
        if not entry.is_file():
            return False
        with Path(entry).open("rb") as file:
            return is_input_file(entry.name, file.read(HEADER_SIZE))
    except OSError:
        return True  # It may be an image, so it gets an error line.
