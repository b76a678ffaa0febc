"""Font loading, and rendering of printed text to masks."""

import json
import re
import shutil
import subprocess
import tarfile
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from chequefields.errors import InputError
from chequefields.geometry import ImageArray

# A text mask is uint8 [MASK_HEIGHT, width], ink 255, with capitals CAP_HEIGHT rows high on row BASELINE.
MASK_HEIGHT, BASELINE, CAP_HEIGHT = 80, 54, 32
MARGIN = 16
"""The blank columns on each side of a glyph, for strokes that overhang its advance."""
Glyph = tuple[ImageArray, float]
"""A text mask and its advance in pixels."""
_INDIC_RUN = re.compile(r"([\u0900-\u0dff₹]+)")


class Font:
    """A font file, or Pillow's default font. `get_glyph(text)` returns a cached (mask, advance)."""

    def __init__(self, path: Path | None = None) -> None:
        self.name = path.stem if path else "default"
        font = ImageFont.truetype(path, 64) if path else ImageFont.load_default(64)
        assert isinstance(font, ImageFont.FreeTypeFont)
        cap_height = -font.getbbox("H", anchor="ls")[1] if not path or "-latin-" in path.name else 44
        self._font = font.font_variant(size=64 * CAP_HEIGHT / cap_height)
        self.get_glyph = cache(self._render_glyph)

    def _render_glyph(self, text: str) -> Glyph:
        advance = self._font.getlength(text)
        image = Image.new("L", (int(advance) + 2 * MARGIN, MASK_HEIGHT))
        ImageDraw.Draw(image).text((MARGIN, BASELINE), text, 255, self._font, anchor="ls")
        return np.asarray(image), advance


def join_glyphs(glyphs: list[Glyph]) -> ImageArray:
    """Concatenate (mask, advance in pixels) pairs into one text mask."""
    starts = np.cumsum([0.0] + [max(advance, 0) for _, advance in glyphs]).astype(int).tolist()
    width = max((start + mask.shape[1] for start, (mask, _) in zip(starts, glyphs, strict=False)), default=1)
    line = np.zeros((MASK_HEIGHT, width), np.uint8)
    for start, (mask, _) in zip(starts, glyphs, strict=False):
        part = line[:, start : start + mask.shape[1]]
        np.maximum(part, mask, out=part)
    return line


def render_text(text: str, font: Font, indic_font: Font | None = None, tracking: float = 0) -> ImageArray:
    """Render `text` as a text mask. Runs in an Indic script are omitted if `indic_font` is None."""
    glyphs = []
    for index, run in enumerate(_INDIC_RUN.split(text)):
        if index % 2 == 0:
            glyphs += [(mask, advance + tracking) for mask, advance in map(font.get_glyph, run)]
        elif indic_font:
            glyphs.append(indic_font.get_glyph(run))
    return join_glyphs(glyphs)


def load_fonts(directory: Path | None, category: str, held_out: bool) -> list[Font]:
    """Load the fonts of `category`. One in six Latin families is held out for evaluation."""
    paths = sorted((directory / category).glob("*.woff")) if directory else []
    if category in ("print", "hand"):
        paths = [p for p in paths if (zlib.crc32(p.name.split("-latin-")[0].encode()) % 6 == 0) == held_out]
    return [Font(path) for path in paths]


def fetch_fonts(directory: Path) -> None:
    """Download the openly licensed families in `families.json` into `directory`, with npm."""
    npm = shutil.which("npm")
    if not npm:
        raise InputError("fetching fonts needs npm on the PATH")
    for category, group in json.loads(Path(__file__).with_name("families.json").read_bytes()).items():
        (directory / category).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as download_directory:
            packages = [f"@fontsource/{family}" for family in group["families"].split()]
            command = [npm, "pack", "--loglevel=error", *packages]
            result = subprocess.run(
                command, cwd=download_directory, capture_output=True, text=True, check=False
            )
            if result.returncode:
                raise InputError(f"npm could not fetch the fonts: {result.stderr.strip()}")
            for package in Path(download_directory).iterdir():
                _extract_fonts(package, group["files"], directory / category)


def _extract_fonts(package: Path, pattern: str, directory: Path) -> None:
    with tarfile.open(package) as archive:
        for member in archive:
            if re.search(pattern + r"\.woff$", member.name) and (content := archive.extractfile(member)):
                (directory / Path(member.name).name).write_bytes(content.read())
