"""Greedy decoding and prefix beam search over CTC output. `probabilities` is always [time steps, classes]."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from chequefields.geometry import FloatArray
from chequefields.recognition.charset import CHARSET
from chequefields.results import TimeStep

_BEAM_PRUNING_RATIO = 1e-5
"""A hypothesis with less than this fraction of the best one's probability is dropped."""


def build_class_merger(map_character: Callable[[str], str]) -> Callable[[FloatArray], FloatArray]:
    """Return a function that moves each class's probability to `map_character(class)`; "" is the blank."""
    targets = np.array([0, *(CHARSET.index(map_character(character)) for character in CHARSET[1:])])
    order = targets.argsort()
    kept, starts = np.unique(targets[order], return_index=True)

    # A matrix product would wake BLAS's threads, which then spin on the cores that the networks need.
    def merge_classes(probabilities: FloatArray) -> FloatArray:
        merged = np.zeros_like(probabilities)
        merged[:, kept] = np.add.reduceat(probabilities[:, order], starts, axis=1)
        return merged

    return merge_classes


def prune_time_steps(probabilities: FloatArray, min_probability: float = 2e-4) -> list[TimeStep]:
    """Drop characters below `min_probability`, and all but the first of each run of blank time steps."""
    is_likely = probabilities[:, 1:] > min_probability
    is_kept, blanks = np.asarray(is_likely.any(1)), probabilities[:, 0].tolist()
    is_kept[1:] |= is_kept[:-1]
    time_steps: dict[int, TimeStep] = {step: (blanks[step], {}) for step in np.flatnonzero(is_kept).tolist()}
    steps, classes = np.nonzero(is_likely)
    for step, index, probability in zip(
        steps.tolist(), classes.tolist(), probabilities[steps, classes + 1].tolist(), strict=True
    ):
        time_steps[step][1][CHARSET[index + 1]] = probability
    return list(time_steps.values())


def decode_greedy(probabilities: FloatArray) -> str:
    """Return the text of the best path, under no grammar."""
    return "".join(CHARSET[index] for index, _ in groupby(probabilities.argmax(1).tolist()) if index)


def align_greedy(probabilities: FloatArray) -> tuple[NDArray[np.float64], FloatArray]:
    """Return the center time step and the peak probability of each character of the best path."""
    path = probabilities.argmax(1)
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    centers = (starts + np.append(starts[1:], len(path)) - 1) / 2
    peaks = np.maximum.reduceat(probabilities.max(1), starts)
    is_character = path[starts] > 0
    return centers[is_character], peaks[is_character]


def run_prefix_beam_search[State: Hashable](
    time_steps: Iterable[TimeStep],
    initial_state: State,
    expand_state: Callable[[State, Mapping[str, float]], Iterable[tuple[str, float, State]]],
    beam_width: int,
) -> dict[State, float]:
    """Run CTC prefix beam search under a grammar.

    Args:
        time_steps: The output of `prune_time_steps`.
        initial_state: The grammar's state before any character.
        expand_state: Given a state and one time step's character probabilities, yields each character that
            may follow, with its probability and the next state.
        beam_width: The number of hypotheses to keep.

    Returns:
        The total path probability of each final state.
    """
    # A hypothesis is a state and its last character. `beam` holds the probability of all its paths, and
    # `blank_ending` that of its paths that end in a blank.
    beam, blank_ending = [((initial_state, ""), 1.0)], {(initial_state, ""): 1.0}
    for blank, characters in time_steps:
        previous, blank_ending = blank_ending, {key: total * blank for key, total in beam}
        if not characters:
            beam = list(blank_ending.items())
            continue
        candidates = {
            key: blank_ending[key] + (total - previous.get(key, 0)) * characters.get(key[1], 0)
            for key, total in beam
        }
        floor = max(candidates.values()) * _BEAM_PRUNING_RATIO
        for key, total in beam:
            state, last_character = key
            for character, probability, next_state in expand_state(state, characters):
                extension = probability * (previous.get(key, 0) if character == last_character else total)
                if extension > floor:
                    next_key = next_state, character
                    candidates[next_key] = candidates.get(next_key, 0) + extension
        beam = sorted(candidates.items(), key=itemgetter(1), reverse=True)[:beam_width]
        floor = beam[0][1] * _BEAM_PRUNING_RATIO
        while beam[-1][1] < floor:
            beam.pop()
    return {state: total for (state, _), total in beam}


def _append_character(text: str, characters: Mapping[str, float]) -> list[tuple[str, float, str]]:
    return [(character, probability, text + character) for character, probability in characters.items()]


def decode_n_best(probabilities: FloatArray, beam_width: int) -> dict[str, float]:
    """Return up to `beam_width` texts with their probabilities, which are not normalized."""
    return run_prefix_beam_search(prune_time_steps(probabilities), "", _append_character, beam_width)
