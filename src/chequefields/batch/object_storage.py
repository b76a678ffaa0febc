"""Directories on local or object storage, through PyArrow's filesystems."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pyarrow as pa
from pyarrow import fs

from chequefields.batch.inputs import Input
from chequefields.pages import Limits
from chequefields.pages.formats import HEADER_SIZE, has_image_suffix, is_input_file
from chequefields.system import create_private_directory, replace_atomically

_TEMPORARY_NAME = "_unfinished"
"""Parquet readers skip names that start with an underscore."""


@dataclass(frozen=True)
class StorageDirectory:
    """A directory, or a key prefix in a bucket. Picklable.

    Attributes:
        filesystem: The PyArrow filesystem.
        path: The directory's path in `filesystem`.
        scheme: The prefix that turns such a path into a URI, such as "s3://"; empty for a local path.
    """

    filesystem: fs.FileSystem
    path: str
    scheme: str = ""

    @classmethod
    def from_uri(cls, uri: str) -> Self:
        """Return the directory for a URI or a local path. Raises `ValueError` for an unknown scheme."""
        scheme, separator, _ = uri.partition("://")
        if not separator:
            return cls(fs.LocalFileSystem(), Path(uri).resolve().as_posix())
        filesystem, path = fs.FileSystem.from_uri(uri)
        return cls(filesystem, path, scheme + separator)

    @property
    def uri(self) -> str:
        """The directory's URI, without any credentials or query parameters that it was given with."""
        return self.scheme + self.path

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def join_path(self, name: str) -> str:
        """Return the path in `filesystem` of the directory's entry `name`."""
        return f"{self.path.rstrip('/')}/{name}"

    def list_files(self) -> list[str]:
        """Return the path of each file that is not hidden, at any depth; none if the directory is missing."""
        selector = fs.FileSelector(self.path, allow_not_found=True, recursive=True)
        paths = (_get_path(entry) for entry in self.filesystem.get_file_info(selector) if entry.is_file)
        return [path for path in paths if "/." not in path.removeprefix(self.path.rstrip("/"))]

    def iter_inputs(self) -> Iterator[Input]:
        """Yield each file that is an input by its suffix or its first bytes, or that cannot be read."""
        for path in self.list_files():
            item = Input(self.scheme + path)
            if (
                has_image_suffix(path)
                or (header := self._read_prefix(item, HEADER_SIZE).content) is None
                or is_input_file(path, header)
            ):
                yield item

    def fetch_content(self, item: Input, limits: Limits) -> Input:
        """Return `item` with its content or an error. An oversized file is cut one byte past the limit."""
        return item if item.error else self._read_prefix(item, limits.file_bytes + 1)

    def write_file(self, path: str, content: bytes) -> None:
        """Create or replace the file `path` atomically. A local one is readable by its owner alone."""
        if self.is_local:
            with replace_atomically(Path(path)) as file:
                file.write(content)
            return
        temporary_path = self.join_path(_TEMPORARY_NAME)
        with self.filesystem.open_output_stream(temporary_path) as stream:
            stream.write(content)
        self.filesystem.move(temporary_path, path)

    def create(self) -> None:
        """Create the directory if it is missing. A bucket must exist already."""
        if self.is_local:
            create_private_directory(Path(self.path))
        else:
            self.filesystem.create_dir(self.path)

    def _read_prefix(self, item: Input, max_bytes: int) -> Input:
        try:
            with self.filesystem.open_input_file(item.name.removeprefix(self.scheme)) as file:
                return replace(item, content=file.read(min(max_bytes, file.size())))
        except (OSError, pa.ArrowInvalid) as error:  # ArrowInvalid: a key such as "a//b.jpg"
            return replace(item, error=f"the file cannot be read: {error}")


def _get_path(entry: fs.FileInfo) -> str:
    try:
        return str(entry.path)
    except UnicodeDecodeError as error:  # PyArrow cannot open such a file, so it gets an error row.
        return error.object.decode(errors="replace")
