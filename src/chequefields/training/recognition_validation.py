"""Fixed validation sets of lines, and the recognizer's metrics on them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from chequefields.evaluation import metrics
from chequefields.fields.specs import AMOUNT_DIGITS, DATE, PAYEE
from chequefields.geometry import FloatArray
from chequefields.recognition import crops, ctc
from chequefields.recognition.charset import ILLEGIBLE
from chequefields.recognition.crops import TEXT_ROWS
from chequefields.recognition.line_model import select_time_steps
from chequefields.synthesis import Assets
from chequefields.synthesis.content import values
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template.cheque import render_blank_cheque, render_cheque
from chequefields.synthesis.template.field_filler import FieldFiller
from chequefields.training.line_sources import (
    CHEQUE_CORNERS,
    LineReader,
    LineSource,
    build_generated_source,
    build_pyramid,
)
from chequefields.training.recognition_dataset import LineExample, sample_examples

ValidationSets = Mapping[str, Sequence[LineExample]]
GENERATED, LABELLED = "generated", "labelled"
_MAX_RISK = 0.01
_BEAM_WIDTH = 4


def build_validation_sets(
    assets: Assets, real_sources: Sequence[LineSource], cheque_count: int
) -> ValidationSets:
    """Return each set that the data allow, by name. The result depends only on the arguments.

    Args:
        assets: Loaded with `held_out=True`.
        real_sources: Real cheques that training does not use.
        cheque_count: The number of cheques in each set of composited ink.
    """
    datasets = assets.handwriting
    rng = RandomGenerator("validation")
    generated = (build_generated_source(render_cheque(assets, rng)) for _ in range(max(cheque_count // 3, 1)))
    sets = {
        GENERATED: [
            line for source in generated for line in sample_examples(source, rng) if not line.occluded_steps
        ],
        LABELLED: [line for source in real_sources for line in _crop_lines(source, crops.LINE_TYPES)],
    }

    def composite(
        name: str, line_types: Sequence[str], fill: Callable[[FieldFiller, RandomGenerator], None]
    ) -> None:
        rng, sets[name] = RandomGenerator(name), []
        for _ in range(cheque_count):
            cheque, _ = render_blank_cheque(assets, rng)
            fill(FieldFiller(cheque, cheque.layout, HandwritingStyle(assets, rng, "scanned")), rng)
            sets[name] += _crop_lines(build_generated_source(cheque), line_types)

    def fill_digits(filler: FieldFiller, rng: RandomGenerator) -> None:
        filler.fill_date()
        filler.fill_amount_digits(values.sample_amount(rng))

    if datasets.scanned_digits:
        composite("digits", (DATE.key, AMOUNT_DIGITS.key), fill_digits)
    if words := datasets.scanned_words:
        composite(
            "words", (PAYEE.key,), lambda filler, rng: filler.fill_scanned_payee(*words.render_words(10, rng))
        )
    if numbers := datasets.validation_numbers:
        indices = iter(
            np.resize(RandomGenerator("order").numpy_rng.permutation(numbers.indices), cheque_count)
        )

        def fill_number(filler: FieldFiller, rng: RandomGenerator) -> None:
            index = int(next(indices))
            filler.fill_scanned_amount(numbers.render_sample(index, rng), numbers.labels[index])

        composite("numbers", (AMOUNT_DIGITS.key,), fill_number)
    return {name: lines for name, lines in sets.items() if any(line.text for line in lines)}


def compute_line_metrics(read_lines: LineReader, sets: ValidationSets) -> dict[str, float]:
    """Return four metrics of each set, named `<set>_<metric>`, and `error`.

    The metrics are `cer`, line `accuracy`, `coverage` at 1% risk, and the calibration error `ece`. A line's
    confidence is the probability of its top transcription. `error` is the mean CER of the sets of real ink,
    if there are any.
    """
    results: dict[str, float] = {}
    for name, lines in sets.items():
        outputs = read_lines([line.image for line in lines], [line.line_type for line in lines])
        predictions, confidences = zip(
            *(_decode_line(probabilities) for probabilities, _ in outputs), strict=True
        )
        references = [line.text for line in lines]
        is_correct = [prediction == line.text for prediction, line in zip(predictions, lines, strict=True)]
        curve = metrics.compute_risk_coverage(confidences, is_correct)
        results |= {
            f"{name}_cer": metrics.compute_character_error_rate(predictions, references) or 0.0,
            f"{name}_accuracy": fmean(is_correct),
            f"{name}_coverage": metrics.get_coverage_at_risk(curve, _MAX_RISK),
            f"{name}_ece": metrics.compute_calibration_error(confidences, is_correct) or 0.0,
        }
    if real_errors := [results[f"{name}_cer"] for name in sets if name != GENERATED]:
        results["error"] = fmean(real_errors)
    return results


def _decode_line(probabilities: FloatArray) -> tuple[str, float]:
    candidates = ctc.decode_n_best(probabilities, _BEAM_WIDTH)
    text = max(candidates, key=candidates.__getitem__, default="")
    return " ".join(text.split()), min(candidates.get(text, 0.0), 1.0)


def _crop_lines(source: LineSource, line_types: Iterable[str]) -> Iterator[LineExample]:
    """Yield the first crop of each legible line, as inference takes it."""
    pyramid = build_pyramid(source.decode_image())
    for line in source.lines:
        if line.line_type in line_types and line.text and ILLEGIBLE not in line.text:
            crop = crops.build_line_crop(line.line_type, line.quad, CHEQUE_CORNERS)
            image = pyramid.crop(crop.quad, crop.size)
            is_kept = select_time_steps(image, line.line_type in TEXT_ROWS)
            yield LineExample(line.line_type, image[:, is_kept.repeat(crops.OUTPUT_STRIDE)], line.text)
