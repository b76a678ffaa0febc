"""Cut-paste synthesis, as published: real fields pasted on a blank cheque of the same bank."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageStat

from chequefields.datasets import LabelledCheque, LabelledField, Sample
from chequefields.datasets.images import load_page_image
from chequefields.errors import InputError
from chequefields.geometry import box_to_quad, compute_bounding_box

# Largest first, so that the smaller of two overlapping fields stays complete.
_PASTED_FIELDS = ("words", "name", "sign", "acno", "amount", "date", "ifsc")
PixelBox = tuple[int, int, int, int]


def generate_cut_paste(
    real: Sequence[Sample], count: int, directory: Path, seed: int = 0
) -> Iterator[Sample]:
    """Write `count` images, cycling through the banks. `extra["sources"]` names each one's source files."""
    scans_by_bank = defaultdict(list)
    for sample in real:
        if len(sample.cheques) != 1:
            raise InputError(
                f"{sample.path} must have exactly one cheque for cut-paste, got {len(sample.cheques)}"
            )
        scans_by_bank[sample.bank].append(sample)
    groups = [(scans, _erase_fields(scans[0])) for scans in scans_by_bank.values()]
    rng = random.Random(seed)
    directory.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        scans, canvas = groups[index % len(groups)]
        yield _compose_sample(scans, canvas.copy(), rng, directory / f"{index:05}.jpg")


def _erase_fields(scan: Sample) -> Image.Image:
    """Return the scan with each field filled in its median color."""
    canvas = load_page_image(scan).rgb()
    for field in filter(None, map(scan.cheques[0].fields.get, _PASTED_FIELDS)):
        box = _get_pixel_box(field, scan, canvas.size)
        canvas.paste(tuple(ImageStat.Stat(canvas.crop(box)).median), box)
    return canvas


def _compose_sample(scans: Sequence[Sample], canvas: Image.Image, rng: random.Random, path: Path) -> Sample:
    fields: dict[str, LabelledField | None] = {}
    sources = {scans[0].path.name}
    for name in _PASTED_FIELDS:
        if donors := [(scan, field) for scan in scans if (field := scan.cheques[0].fields.get(name))]:
            scan, field = rng.choice(donors)
            image = load_page_image(scan).rgb()
            left, top, right, bottom = box = _get_pixel_box(field, scan, canvas.size)
            canvas.paste(
                image.crop(_get_pixel_box(field, scan, image.size)).resize((right - left, bottom - top)), box
            )
            fields[name] = replace(field, quad=box_to_quad(box))
            sources.add(scan.path.name)
    canvas.save(path, quality=92)
    cheque = LabelledCheque(box_to_quad((0, 0, *canvas.size)), fields)
    return Sample(path, *canvas.size, (cheque,), "train", scans[0].bank, {"sources": sorted(sources)})


def _get_pixel_box(field: LabelledField, scan: Sample, size: tuple[int, int]) -> PixelBox:
    """Return the field's box in integer pixels, with its image resized to `size`."""
    left, top, right, bottom = compute_bounding_box(field.quad)
    x, y = size[0] / scan.width, size[1] / scan.height
    return round(left * x), round(top * y), round(right * x), round(bottom * y)
