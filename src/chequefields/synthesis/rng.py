"""The generator's random number generator."""

import random

import cv2
import numpy as np

from chequefields.geometry import FloatArray


class RandomGenerator(random.Random):
    """A seeded `random.Random` with a NumPy generator, `numpy_rng`, derived from the same seed."""

    def __init__(self, seed: int | str) -> None:
        super().__init__(seed)
        self.numpy_rng = np.random.default_rng(self.getrandbits(64))

    def sample_bernoulli(self, probability: float) -> bool:
        return self.random() < probability

    def sample_optional(self, text: str, probability: float) -> str:
        """Return `text` with `probability`, else the empty string."""
        return text if self.sample_bernoulli(probability) else ""

    def sample_jittered(self, center: float, spread: float) -> float:
        """Sample uniformly within `spread` of `center`; 15% of the time, within twice `spread`."""
        return center + self.uniform(-spread, spread) * (2 if self.sample_bernoulli(0.15) else 1)

    def sample_digits(self, count: int) -> str:
        return "".join(self.choices("0123456789", k=count))

    def sample_letters(self, count: int) -> str:
        return "".join(self.choices("ABCDEFGHIJKLMNOPQRSTUVWXYZ", k=count))

    def sample_smooth_noise(self, size: tuple[int, int], cells: tuple[int, int]) -> FloatArray:
        """Return unit-scale float32 noise of `size`, interpolated from a grid of `cells` (x, y)."""
        coarse = self.numpy_rng.standard_normal((cells[1], cells[0]), np.float32)
        return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))
