"""Where `draw`, `crop` and `redact` write their images."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chequefields.batch.inputs import STDIN
from chequefields.errors import InputError
from chequefields.export.images import IMAGE_FORMATS
from chequefields.system import create_private_directory, open_private_file


@dataclass(frozen=True)
class ImageOutput:
    """A directory that mirrors `input_directory`, or a single image file."""

    path: Path
    input_directory: Path
    overwrite: bool

    @property
    def is_single_file(self) -> bool:
        return self.path.suffix.lower() in IMAGE_FORMATS

    def get_path(self, source: str, file_name: str, index: int) -> Path:
        """Return the path for the image of `source` at `index`, which the renderer calls `file_name`."""
        if self.is_single_file:
            return self.path.with_stem(f"{self.path.stem}_{index + 1}") if index else self.path
        relative = (
            Path("stdin") if source == STDIN else _make_absolute(source).relative_to(self.input_directory)
        )
        # The source's suffix stays in the name, so that a.jpg and a.png do not collide.
        stem = relative.stem + relative.suffix.replace(".", "_")
        return self.path / relative.with_name(f"{stem}_{file_name}")

    def save(self, path: Path, content: bytes) -> None:
        """Write an image that only its owner can read, or raise `InputError`."""
        try:
            create_private_directory(path.parent)
            file = open_private_file(path, "wb" if self.overwrite else "xb")
            try:
                with file:
                    file.write(content)
            except OSError:
                path.unlink()  # A partial image would block the next run.
                raise
        except FileExistsError as error:
            raise InputError(f"{error.filename} exists already: pass --overwrite to replace it") from None
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}") from None


def find_common_directory(paths: Sequence[str]) -> Path:
    """Return the deepest directory that contains all of `paths`."""
    absolute_paths = [_make_absolute(path) for path in paths if path != STDIN] or [Path.cwd()]
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in absolute_paths]))


def _make_absolute(path: str) -> Path:
    """Links are not resolved, since that could take a file out of its directory."""
    return Path(os.path.normpath(Path(path).absolute()))
