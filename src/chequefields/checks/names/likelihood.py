"""The CTC likelihood of any text, given the recognizer's output for one line."""

import re
import string
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chequefields.checks.names.variants import split_words
from chequefields.results import TimeStep

ILLEGIBLE = "?"
_SEPARATORS = " /"
_CLASSES = "\0" + string.ascii_lowercase + string.digits + "&" + ILLEGIBLE + _SEPARATORS
"""The CTC blank, then the characters that names are compared on, then the separators."""
_CLASS_INDEX = {character: index for index, character in enumerate(_CLASSES)}
_MIN_PROBABILITY = 1e-5
"""The probability of a character that was pruned from a time step."""


class LineOutput:
    """The recognizer's output for one line, with case and punctuation merged.

    Attributes:
        text: The greedy decoding in lower case, with spaces and slashes.
        letters: `text` without its separators.
    """

    def __init__(self, probabilities: NDArray[np.float64]) -> None:
        """`probabilities` has the shape (time steps, len(_CLASSES))."""
        self._probabilities = probabilities
        best_classes = probabilities.argmax(axis=1)
        is_emitted = (best_classes != 0) & (np.diff(best_classes, prepend=0) != 0)
        self._step_indices: list[int] = np.flatnonzero(is_emitted).tolist()
        self.text = "".join(_CLASSES[index] for index in best_classes[is_emitted])
        self.letters = re.sub(f"[{_SEPARATORS}]", "", self.text)
        # Spacing is ignored in a comparison, so a separator counts as a blank.
        self._emissions = probabilities.copy()
        self._emissions[:, 0] += probabilities[:, -len(_SEPARATORS) :].sum(axis=1)
        self._emissions.clip(min=_MIN_PROBABILITY, out=self._emissions)

    @classmethod
    def from_time_steps(cls, time_steps: Sequence[TimeStep]) -> Self:
        probabilities = np.zeros((len(time_steps), len(_CLASSES)))
        for row, (blank, characters) in zip(probabilities, time_steps, strict=True):
            row[0] = blank
            for character, probability in characters.items():
                row[_CLASS_INDEX.get(character.lower(), _CLASS_INDEX[" "])] += probability
        return cls(probabilities)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Return the output of a recognizer that is certain of `text`, such as a name that a person typed."""
        text = "/".join(" ".join(split_words(part)) for part in text.split("/"))
        return cls.from_time_steps([step for c in text for step in ((0.0, {c: 1.0}), (1.0, {}))])

    def slice_text(self, start: int, end: int) -> Self:
        """Return the output for `text[start:end]`: the time steps between the neighbouring characters."""
        start_step = self._step_indices[start] if 0 < start < len(self.text) else 0
        end_step = self._step_indices[end] if end < len(self.text) else len(self._probabilities)
        return type(self)(self._probabilities[start_step:end_step])

    def compute_log_likelihoods(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Run the CTC forward algorithm on texts without separators. Returns shape (len(texts),)."""
        # The states of a text of N characters are N + 1 blanks with the characters between them.
        end_states = np.array([2 * len(text) for text in texts])
        classes = np.zeros((len(texts), end_states.max() + 1), np.intp)
        for row, text in zip(classes, texts, strict=True):
            row[1 : 2 * len(text) : 2] = [_CLASS_INDEX[character] for character in text]
        can_skip_blank = classes[:, 2:] != classes[:, :-2]
        forward = np.zeros(classes.shape)
        forward[:, 0] = 1
        for emission in self._emissions:
            previous, forward = forward, forward.copy()
            forward[:, 1:] += previous[:, :-1]
            forward[:, 2:] += previous[:, :-2] * can_skip_blank
            forward *= emission[classes]
        rows = np.arange(len(texts))
        totals = forward[rows, end_states] + np.where(end_states > 0, forward[rows, end_states - 1], 0)
        return np.log(totals.clip(min=np.finfo(float).tiny))
