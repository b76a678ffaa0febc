"""Batches for the inspection network, from the fault generator and the user's labelled scans."""

from collections.abc import Sequence

import numpy as np

from chequefields.datasets import Sample
from chequefields.datasets.images import load_page_image
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.synthesis.faults.forms import SCAN_SIZE, BlankForm, separate_scans
from chequefields.synthesis.faults.generator import FaultGenerator
from chequefields.synthesis.rng import RandomGenerator


def load_real_forms(samples: Sequence[Sample]) -> list[BlankForm]:
    """Return a form for each usable cheque in those `samples` that name their bank."""
    scans = []
    for sample in samples:
        if sample.bank and sample.cheques:
            pyramid = ImagePyramid.decode_for_cheque(load_page_image(sample), SCAN_SIZE[0])
            scans += [
                (pyramid.crop(cheque.corners, SCAN_SIZE), cheque, sample.bank) for cheque in sample.cheques
            ]
    return separate_scans(scans)


def build_inspection_batch(
    generator: FaultGenerator, size: int, rng: RandomGenerator
) -> dict[str, np.ndarray]:
    """Return `size` samples, in the form that `InspectionTask.compute_losses` takes."""
    columns = zip(*(generator.generate(rng) for _ in range(size)), strict=True)
    return dict(zip(("image", "labels", "is_blurred"), map(np.stack, columns), strict=True))
