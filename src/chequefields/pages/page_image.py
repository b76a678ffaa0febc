"""One page, decoded lazily and only at the resolution that is requested."""

import copy
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from chequefields.errors import InputError
from chequefields.geometry import ImageArray


@dataclass(frozen=True)
class FileContent:
    """The bytes of a file, or of the ZIP member named `member`."""

    data: bytes
    member: str | None = None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class PageImage(ABC):
    """An upright page. The `decode_*` methods and `rgb` raise `InputError` if it cannot be decoded.

    The pages of one file may share a decoder, so use them from one thread.

    Attributes:
        number: The page number, from 1.
        width: In pixels, which are the unit of the results' coordinates.
        height: In pixels.
        file: The file that the page came from; None for an array or a PIL image.
    """

    def __init__(self, width: int, height: int) -> None:
        self.number = 1
        self.width = width
        self.height = height
        self.file: FileContent | None = None
        self._gray: ImageArray | None = None
        self._is_inverted = False

    @property
    def member(self) -> str | None:
        """The name of the page's file within a ZIP."""
        return self.file.member if self.file else None

    @cached_property
    def file_digest(self) -> str:
        """The SHA-256 of the page's file or ZIP member or, if it has none, of its pixels."""
        return self.file.digest if self.file else hashlib.sha256(self._decode_rgb().tobytes()).hexdigest()

    def decode_gray(self, long_side: int | None = None) -> ImageArray:
        """Return the cheapest grayscale decode [rows, columns] that is at least `long_side` pixels long.

        The default and the maximum are the full size. The pixels are square even where the file's are not,
        so take each axis's scale from the shape. The array is cached: do not write to it.
        """
        full_long_side = max(self.width, self.height)
        long_side = min(long_side or full_long_side, full_long_side)
        if self._gray is None or max(self._gray.shape) < long_side:
            self._gray = self._apply_polarity(self._decode_gray(long_side))
        return self._gray

    def decode_rgb(self) -> ImageArray:
        """Return the pixels as [height, width, 3]."""
        return self._apply_polarity(self._decode_rgb())

    def rgb(self) -> Image.Image:
        """Return a new RGB image of `width` by `height`, without the file's metadata."""
        return Image.fromarray(self.decode_rgb())

    def invert(self) -> None:
        """Swap black and white in all later decodes."""
        self._is_inverted = not self._is_inverted
        if self._gray is not None:
            self._gray = np.invert(self._gray)

    def assume_square_pixels(self) -> bool:
        """Ignore the file's stated pixel aspect ratio from now on, and return whether it stated one."""
        return False

    def _apply_polarity(self, pixels: ImageArray) -> ImageArray:
        return np.invert(pixels) if self._is_inverted else pixels

    @abstractmethod
    def _decode_rgb(self) -> ImageArray: ...

    @abstractmethod
    def _decode_gray(self, long_side: int) -> ImageArray: ...


PageOpener = Callable[[], PageImage]
"""Opens one page of a file, or raises `InputError`."""


class UnreadablePageImage(PageImage):
    """A placeholder for a page that cannot be opened. Decoding it raises `error`."""

    def __init__(self, error: InputError) -> None:
        super().__init__(0, 0)
        self._error = copy.copy(error)  # Without the traceback, which keeps the decoder's buffers alive.

    def _decode_rgb(self) -> ImageArray:
        raise copy.copy(self._error)

    def _decode_gray(self, long_side: int) -> ImageArray:
        raise copy.copy(self._error)


def create_failing_opener(error: InputError) -> PageOpener:
    """Return an opener for a page or an embedded file that failed with `error`."""
    error = copy.copy(error)
    return lambda: UnreadablePageImage(error)
