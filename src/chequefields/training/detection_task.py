"""The detector's three networks, trained together on the same decoded cheques."""

import numpy as np
from torch import Tensor

from chequefields.synthesis.rng import RandomGenerator
from chequefields.training import losses
from chequefields.training.data import Arrays, Batch
from chequefields.training.detection_dataset import layout_example, scene_example, strip_example
from chequefields.training.image_pool import TrainingPool
from chequefields.training.networks import ChequeProposalNet, IfscRefiner, LayoutNet
from chequefields.training.trainer import Task

_CHEQUES_PER_BATCH = 12
_MIN_PIXELS_PER_MM = 2.0
"""That of a web copy 400 pixels wide."""
_PROPOSAL_HEATMAP_WEIGHT, _CORNER_WEIGHT, _OFFSET_WEIGHT, _ATTRIBUTE_WEIGHT = 0.1, 20, 2, 0.5


def build_detection_batch(pool: TrainingPool, rng: RandomGenerator) -> Arrays:
    """Return `<network>_image`, `<network>_points` and `<network>_flags` for each network."""
    cheques = [pool.sample_cheque(rng, _MIN_PIXELS_PER_MM) for _ in range(_CHEQUES_PER_BATCH)]
    negative = pool.sample_negative(rng)
    examples = {
        "leaves": [scene_example(rng.sample(cheques, 3), negative, rng) for _ in range(len(cheques) + 4)],
        "layout": [layout_example(cheque, negative, rng) for cheque in cheques],
        "ifsc": [strip_example(cheque, True, rng) for cheque in cheques]
        + [strip_example(cheque, False, rng) for cheque in cheques[: len(cheques) // 2]],
    }
    batch: Arrays = {}
    for name, group in examples.items():
        batch[f"{name}_image"] = np.array([example.view for example in group], np.float32)
        batch[f"{name}_points"] = np.array([example.points for example in group], np.float32)
        batch[f"{name}_flags"] = np.array([example.flags for example in group], np.float32)
    return batch


class DetectionTask(Task):
    def __init__(self) -> None:
        super().__init__()
        self.leaves, self.layout, self.ifsc = ChequeProposalNet(), LayoutNet(), IfscRefiner()

    def compute_losses(self, batch: Batch) -> dict[str, Tensor]:
        maps = self.leaves(_add_channel_axis(batch["leaves_image"]))
        heatmap_loss, corner_loss = losses.compute_proposal_losses(
            maps, batch["leaves_points"], batch["leaves_flags"]
        )
        named = {
            "proposal_heatmap": _PROPOSAL_HEATMAP_WEIGHT * heatmap_loss,
            "corners": _CORNER_WEIGHT * corner_loss,
        }
        for name, network in (("layout", self.layout), ("ifsc", self.ifsc)):
            maps, logits = network(_add_channel_axis(batch[f"{name}_image"]))
            heatmap_loss, offset_loss = losses.compute_keypoint_losses(maps, batch[f"{name}_points"])
            named[f"{name}_heatmap"], named[f"{name}_offset"] = heatmap_loss, _OFFSET_WEIGHT * offset_loss
            named[f"{name}_attributes"] = _ATTRIBUTE_WEIGHT * losses.compute_attribute_loss(
                logits, batch[f"{name}_flags"]
            )
        return named


def _add_channel_axis(images: Tensor) -> Tensor:
    """[B, H, W] to [B, 1, H, W], in channels-last memory."""
    return images[..., None].permute(0, 3, 1, 2)
