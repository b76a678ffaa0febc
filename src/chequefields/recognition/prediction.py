"""The uncalibrated prediction for each field: one crop, and more only where that is unclear."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from chequefields.fields import parsers
from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
    AMOUNT_DIGITS,
    AMOUNT_WORDS,
    DATE,
    FIELD_SPECS,
    HOLDER,
    IFSC,
    MICR,
    PAYEE,
)
from chequefields.geometry import CHEQUE_WIDTH, Quad
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition import crops, ctc, decoders, name_decoder, priors, refinement
from chequefields.recognition.confidence import Features, extract_features
from chequefields.recognition.crops import LineCrop
from chequefields.recognition.decoders import EMPTY_VALUE, Posterior, get_top_candidate
from chequefields.recognition.line_model import LineModel, LineOutput
from chequefields.recognition.occlusion import has_light_patch_at_end
from chequefields.recognition.printed_paise import splice_digits
from chequefields.recognition.refinement import REFINEMENT_SPECS, DigitSpan
from chequefields.results import TimeStep

NAME_KEYS = (PAYEE.key, HOLDER.key)
_REFINEMENT_SCALES = (1, 1), (0.9, 0.86)
"""The horizontal and vertical scale of each refined crop."""
_CLEAR_PROBABILITY = 0.99
_MIN_SURROUNDING_CHARACTERS = 2
"""Writing around a blank field has at least this many characters; one is usually a neighbour's stroke."""
_MIN_NAME_PROBABILITY = 1e-5


@dataclass(frozen=True)
class FieldPrediction:
    """What the network and the decoders make of one field.

    Attributes:
        text: The greedy decoding, under no grammar.
        posterior: The probability of each value, over all crops.
        features: The confidence model's input.
        error_odds: The odds of an error that the network cannot see; they lower the confidence.
        is_truncated: Whether some of the writing may lie outside the crop or the image, or under a hole.
        time_steps: The pruned CTC output of a payee or a holder.
    """

    text: str
    posterior: Posterior
    features: Features
    error_odds: float = 0
    is_truncated: bool = False
    time_steps: tuple[TimeStep, ...] | None = None


@dataclass(frozen=True)
class _DecodedCrop:
    """One crop of a field: `lines` has two rows for the amount in words, and otherwise one."""

    lines: list[LineOutput]
    posterior: Posterior

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines).strip()

    @property
    def is_blank(self) -> bool:
        return self.posterior.get(EMPTY_VALUE, 0) > 0.5


@dataclass
class _FieldState:
    key: str
    quad: Quad
    decoded: list[_DecodedCrop] = field(default_factory=list)
    is_expanded: bool = False
    span: DigitSpan | None = None
    refined_count: int = 0

    def take_refined_crop(self) -> list[LineCrop]:
        assert self.span
        self.refined_count += 1
        return [self.span.build_refined_crop(*_REFINEMENT_SCALES[self.refined_count - 1])]


class FieldPredictor:
    """Predicts the fields of one cheque.

    Args:
        model: The recognition network.
        pyramid: The page.
        corners: The cheque's corners in the page.
        recrop_threshold: A number whose top candidate is less probable than this is cropped again.
    """

    def __init__(
        self, model: LineModel, pyramid: ImagePyramid, corners: Quad, recrop_threshold: float
    ) -> None:
        self._model, self._pyramid, self._corners = model, pyramid, corners
        self._recrop_threshold = recrop_threshold
        self._states: dict[str, _FieldState] = {}

    def predict(self, quads: Mapping[str, Quad]) -> dict[str, FieldPrediction]:
        """Return the prediction for each field in `quads` that holds a value."""
        # The MICR line comes first, since it is the IFSC's prior.
        keys = sorted((key for key in quads if FIELD_SPECS[key].value_type), key=lambda key: key != MICR.key)
        self._states = {key: _FieldState(key, quads[key]) for key in keys}
        pending = {key: crops.build_line_crops({key: quads[key]}, self._corners) for key in keys}
        is_first_pass = True
        while pending := {key: line_crops for key, line_crops in pending.items() if line_crops}:
            all_crops = [crop for line_crops in pending.values() for crop in line_crops]
            outputs = iter(self._model.run(self._pyramid, all_crops, trim=is_first_pass))
            for key, line_crops in pending.items():
                lines = [next(outputs) for _ in line_crops]
                self._states[key].decoded.append(_DecodedCrop(lines, self._decode(key, lines)))
            pending = {key: self._plan_next_crop(self._states[key]) for key in pending}
            is_first_pass = False
        return {key: self._summarize(state) for key, state in self._states.items()}

    def _get_candidate(self, key: str) -> str | None:
        state = self._states.get(key)
        candidate = get_top_candidate(state.decoded[-1].posterior)[0] if state else None
        return None if candidate is None else str(candidate)

    def _decode_words(self, rows: list[LineOutput]) -> Posterior:
        posterior = decoders.decode_amount_words([row.probabilities for row in rows])
        is_clear = max(posterior.values(), default=0) >= _CLEAR_PROBABILITY
        if not is_clear and (spliced := splice_digits(self._model, self._pyramid, rows)):
            return decoders.decode_amount_words(spliced)
        return posterior

    def _decode(self, key: str, lines: list[LineOutput]) -> Posterior:
        probabilities = lines[0].probabilities
        match key:
            case AMOUNT_WORDS.key:
                return self._decode_words(lines)
            case AMOUNT_DIGITS.key:
                return decoders.decode_structured(probabilities, parsers.parse_amount)
            case DATE.key:
                posterior = decoders.decode_structured(probabilities, parsers.parse_date)
                return priors.discount_rivals(posterior, priors.is_plausible_date)
            case ACCOUNT_NUMBER.key:
                return decoders.decode_structured(probabilities, parsers.parse_account_number)
            case MICR.key:
                return decoders.decode_structured(probabilities, parsers.parse_micr)
            case IFSC.key:
                prior = partial(priors.weigh_ifsc, self._get_candidate(MICR.key))
                return decoders.decode_structured(probabilities, parsers.parse_printed_ifsc, prior)
            case _:
                return name_decoder.decode_name(probabilities)

    def _plan_next_crop(self, state: _FieldState) -> list[LineCrop]:
        """Return the lines of the next crop of a field, or none if another crop would not help."""
        latest = state.decoded[-1]
        if state.span:
            is_clear = get_top_candidate(latest.posterior)[1] >= _CLEAR_PROBABILITY
            is_done = is_clear or state.refined_count == len(_REFINEMENT_SCALES)
            return [] if is_done else state.take_refined_crop()
        threshold = self._recrop_threshold if state.key in REFINEMENT_SPECS else _CLEAR_PROBABILITY
        is_clear = get_top_candidate(latest.posterior)[1] >= threshold
        # An account number has no check digit and nothing to agree with, so one crop is never enough.
        needs_confirmation = state.is_expanded or state.key == ACCOUNT_NUMBER.key
        if is_clear and not needs_confirmation and not self._is_truncated(latest):
            return []
        line = latest.lines[0]
        state.span = refinement.find_digit_span(line.crop, line.probabilities, line.text_geometry)
        if state.span:
            if state.is_expanded and not state.span.is_inside(state.decoded[0].lines[0].crop):
                del state.decoded[0]  # It showed only part of the digits, so it is no evidence against them.
            return state.take_refined_crop()
        if state.is_expanded or state.key == HOLDER.key or (state.key == PAYEE.key and not latest.is_blank):
            return []
        state.is_expanded = True
        return [
            crops.build_expanded_crop(line.crop.line_type, state.quad, self._corners) for line in latest.lines
        ]

    def _is_truncated(self, decoded: _DecodedCrop) -> bool:
        size = self._pyramid.size
        line = decoded.lines[0]
        if line.crop.line_type == ACCOUNT_NUMBER.key and has_light_patch_at_end(
            self._pyramid.crop(line.crop.quad, line.crop.size), line.probabilities
        ):
            return True
        return any(line.crop.is_truncated(line.probabilities[:, 0] < 0.5, size) for line in decoded.lines)

    def _summarize(self, state: _FieldState) -> FieldPrediction:
        posteriors = [decoded.posterior for decoded in state.decoded]
        first, latest = state.decoded[0], state.decoded[-1]
        if first.is_blank and len(latest.text) < _MIN_SURROUNDING_CHARACTERS:
            posteriors = [first.posterior]
        # Refined crops are the more accurate, so where there are any, the others only veto.
        start = -state.refined_count if state.span else 0
        posterior = decoders.fuse_posteriors(posteriors[start:], posteriors)
        primary = state.decoded[start]
        probabilities = np.concatenate([line.probabilities for line in primary.lines])
        centers, peaks = ctc.align_greedy(probabilities)
        error_odds, time_steps = 0.0, None
        if state.key == ACCOUNT_NUMBER.key and (number := get_top_candidate(posterior)[0]):
            micr = self._get_candidate(MICR.key)
            short_number = parsers.split_micr(micr)["account"] if micr else None
            ifsc = self._get_candidate(IFSC.key)
            posterior = priors.support_account_number(posterior, ifsc, short_number)
            error_odds = priors.compute_account_error_odds(str(number), centers, ifsc, short_number)
        if state.key == AMOUNT_WORDS.key and not primary.lines[0].text:
            error_odds = 1  # The first row may have been missed, so only the figures can confirm these.
        if state.key in NAME_KEYS:
            time_steps = tuple(ctc.prune_time_steps(probabilities, _MIN_NAME_PROBABILITY))
        pixels_per_mm = self._pyramid.measure_resolution(self._corners)[0] / CHEQUE_WIDTH
        return FieldPrediction(
            primary.text,
            posterior,
            extract_features(posterior, posteriors, float(peaks.min(initial=1)), pixels_per_mm),
            error_odds,
            self._is_truncated(latest),
            time_steps,
        )
