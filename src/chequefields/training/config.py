"""The recorded training configuration of each component."""

from dataclasses import dataclass

from chequefields.training.trainer import Schedule


@dataclass(frozen=True)
class TrainingConfig:
    """The settings of one run. Field names are stored in `<component>.training.json`.

    Attributes:
        component: The name of its JSON file in a model directory.
        image_count: The number of generated images that the locator trains on. It also caps the numbers
            that the locator and the reader are calibrated and validated on.
        real_share: The probability that a training cheque is drawn from the labels, if there are any.
        batch_size: The reader's packed rows, or the inspector's images, in each step.
        architecture: The reader's network, when it is trained from scratch.
        teacher: The architecture of a network that is trained beside the reader and distilled into it.
        compiled: Whether the reader's training uses `torch.compile` and, on a GPU, a CUDA graph.
    """

    component: str
    schedule: Schedule
    image_count: int
    real_share: float
    seed: int = 0
    batch_size: int = 12
    architecture: str = "convolutional"
    teacher: str | None = None
    compiled: bool = False


FROM_SCRATCH = {
    "locator": TrainingConfig(
        "locator", Schedule(22_000, 0.004, decay_fraction=0.55), 50_000, real_share=0.25
    ),
    "reader": TrainingConfig("reader", Schedule(120_000, 0.003, decay_fraction=0.6), 1_500, real_share=0.05),
    "inspector": TrainingConfig(
        "inspector", Schedule(12_000, 0.004, decay_fraction=0.6), 0, real_share=0.3, batch_size=4
    ),
}
FINE_TUNING = {
    "locator": TrainingConfig("locator", Schedule(500, 0.0005, decay_fraction=0.8), 2_000, real_share=0.25),
    "reader": TrainingConfig(
        "reader", Schedule(500, 0.0002, decay_fraction=0.95), 600, real_share=0.25, batch_size=8
    ),
    "inspector": TrainingConfig(
        "inspector", Schedule(1_000, 0.0005, decay_fraction=0.9), 0, real_share=0.3, batch_size=4
    ),
}
