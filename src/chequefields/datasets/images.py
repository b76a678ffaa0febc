"""Finding, opening and copying the image files that labels refer to."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path, PureWindowsPath

from chequefields.datasets.samples import Sample
from chequefields.errors import InputError
from chequefields.pages import PageImage, open_page
from chequefields.pages.formats import SUFFIXES

IMAGE_DIRECTORY = "images"
_PORTABLE_SUFFIXES = {".jpg", ".jpeg", ".png"}


class ImageResolver:
    """Resolves the file names in labels, which may be POSIX or Windows paths from another machine.

    Args:
        label_directory: The directory of the labels. Images are searched for in and beside it.
        image_directory: If given, the only directory that is searched.
    """

    def __init__(self, label_directory: Path, image_directory: Path | None = None) -> None:
        self.image_directory = image_directory
        roots = label_directory, label_directory / ".."
        nearby = [root / name for root in roots for name in ("", IMAGE_DIRECTORY, "JPEGImages")]
        self._directories = [image_directory] if image_directory else nearby

    def resolve_path(self, file_name: str, split: str | None = None) -> Path:
        """Return the image's path or, if it is not found, the path where it was expected.

        A relative path must exist as written, since two directories may hold different images of one name.
        An absolute path, or any path if there is an `image_directory`, falls back to its base name.
        """
        path = PureWindowsPath(file_name)  # Accepts both separators.
        names = [path.as_posix()]
        if self.image_directory and path.anchor:
            names = [path.name]
        elif self.image_directory or path.anchor:
            names.append(path.name)
        candidates = [
            directory / subdirectory / name
            for name in names
            for directory in self._directories
            for subdirectory in ("", split or "")
        ]
        if existing := next(filter(Path.is_file, candidates), None):
            return existing.resolve() if ".." in existing.parts else existing
        similar = self._paths_by_key.get(normalize_file_name(file_name), [])
        return similar[0] if len(similar) == 1 else candidates[0]

    @cached_property
    def _paths_by_key(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in filter(is_image_file, self.image_directory.rglob("*") if self.image_directory else ()):
            index[normalize_file_name(path.name)].append(path)
        return index


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def normalize_file_name(file_name: str) -> str:
    """Drop the directory, suffix, case and spaces: "Cheque 083654.tif" then matches "cheque083654.jpg"."""
    return "".join(PureWindowsPath(file_name).stem.casefold().split())


def load_page_image(sample: Sample) -> PageImage:
    """Open the sample's image. An `InputError` names the file."""
    return _open_image(sample.path, sample.page)


def read_image_size(path: Path) -> tuple[int, int]:
    """Return the width and height of the first page, after EXIF orientation."""
    image = _open_image(path, 1)
    return image.width, image.height


def copy_images(samples: Iterable[Sample], output_directory: Path) -> Iterator[Sample]:
    """Copy each image to `output_directory/images/SPLIT` as a JPEG or PNG, and yield its updated sample."""
    used_stems: set[str] = set()
    for sample in samples:
        base = sample.path.stem if sample.page == 1 else f"{sample.path.stem}-page{sample.page}"
        stems = (base if number == 1 else f"{base}-{number}" for number in count(1))
        stem = next(stem for stem in stems if stem.lower() not in used_stems)
        used_stems.add(stem.lower())
        directory = output_directory / IMAGE_DIRECTORY / Path(sample.split or "").name
        directory.mkdir(parents=True, exist_ok=True)
        if sample.path.suffix.lower() in _PORTABLE_SUFFIXES:
            path = shutil.copyfile(sample.path, directory / f"{stem}{sample.path.suffix}")
        else:
            path = directory / f"{stem}.png"
            load_page_image(sample).rgb().save(path)
        yield replace(sample, path=path, page=1)


def _open_image(path: Path, page: int) -> PageImage:
    try:
        return open_page(path, page)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
