"""The fonts and handwriting datasets that images are rendered with."""

from functools import cache
from pathlib import Path

from chequefields.errors import InputError
from chequefields.synthesis.rendering.fonts import Font, load_fonts
from chequefields.synthesis.rendering.handwriting_datasets import DATASET_NAMES, HandwritingDatasets


class Assets:
    """Loaded fonts and handwriting. Without directories, one built-in font and procedural strokes are used.

    Args:
        fonts: A directory filled by `chequefields fonts`.
        handwriting: A directory of handwriting datasets.
        held_out: Whether to load the fonts and writers that training never sees, instead of the rest.
    """

    def __init__(
        self, fonts: Path | None = None, handwriting: Path | None = None, held_out: bool = False
    ) -> None:
        self._arguments = fonts, handwriting, held_out
        if fonts and not (fonts / "print").is_dir():
            raise InputError(f"{fonts} holds no fonts: fill it with `chequefields fonts {fonts}`")
        if handwriting and not any((handwriting / name).is_dir() for name in DATASET_NAMES):
            raise InputError(f"{handwriting} holds none of the directories {', '.join(DATASET_NAMES)}")
        self.print_fonts = [*load_fonts(fonts, "print", held_out), Font()]
        self.handwriting_fonts = load_fonts(fonts, "hand", held_out) or self.print_fonts
        self.devanagari_fonts = load_fonts(fonts, "devanagari", held_out)
        self.handwriting = HandwritingDatasets(handwriting, held_out)
        # Most cheques are set in something like Arial, Calibri or Times.
        plain = ("arimo", "roboto-latin", "roboto-con", "archivo-narrow", "inter-", "carlito", "tinos")
        self.print_fonts += [font for font in self.print_fonts if font.name.startswith(plain)] * 6

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        """Pickle as the constructor's arguments, so that each worker process loads its own copy."""
        return load_assets, self._arguments


@cache
def load_assets(fonts: Path | None = None, handwriting: Path | None = None, held_out: bool = False) -> Assets:
    """Return the `Assets` for these arguments, loaded once in each process."""
    return Assets(fonts, handwriting, held_out)
