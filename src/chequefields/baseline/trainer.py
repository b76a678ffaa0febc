"""Training of one regressor."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from math import inf, nan
from pathlib import Path

import numpy as np
import timm
import torch
from safetensors.torch import load_file
from torch import Tensor

from chequefields.baseline.augmentation import AugmentationParams, augment_images, transform_boxes
from chequefields.baseline.configuration_cheque import ChequeConfig
from chequefields.baseline.detector import BaselineDetector
from chequefields.baseline.image_processing_cheque import ChequeImageProcessor
from chequefields.baseline.modeling_cheque import ChequeFieldRegressor
from chequefields.baseline.training_config import TrainingConfig, compute_weighted_loss
from chequefields.datasets import Sample
from chequefields.datasets.images import load_page_image
from chequefields.errors import InputError
from chequefields.evaluation.detection_metrics import score_boxes
from chequefields.evaluation.matching import build_page, compare
from chequefields.fields.specs import SIX_FIELDS
from chequefields.geometry import compute_bounding_box
from chequefields.training.checkpoints import add_prefix, save_tensors, select_prefix
from chequefields.training.trainer import WEIGHTS_FILE_NAME, fit

RECORD_FILE_NAME = "training.json"
"""Written last, so it marks a finished run."""
_VALIDATION_BATCH_SIZE = 16


def train(
    training: Sequence[Sample],
    validation: Sequence[Sample],
    directory: Path,
    config: TrainingConfig,
    *,
    seed: int = 42,
    steps: int | None = None,
    device: str = "cpu",
    compiled: bool = False,
) -> None:
    """Train or resume, and save the best epoch on `validation` to `directory`, for Hugging Face.

    `steps` overrides the count that follows from `config.epochs`. `compiled` uses `torch.compile`.
    """
    if (directory / RECORD_FILE_NAME).exists():
        return
    total = steps or config.count_steps(len(training))
    torch.manual_seed(seed)
    model = build_model(config)
    torch.nn.Module.to(model, device)
    processor = ChequeImageProcessor.from_config(model.config)
    batches = _Batches(training, processor, config, seed, device, compiled)
    best = _BestCheckpoint(model, validation, processor, directory / "best.safetensors")
    # The frozen steps are too few to be worth a separate compilation.
    unfrozen = torch.compile(model, mode="reduce-overhead") if compiled else model

    def compute_losses(step: int) -> dict[str, Tensor]:
        model.freeze_backbone(frozen := step < config.count_frozen_steps(total))
        pixels, boxes = batches.get_batch(step)
        return {"boxes": compute_weighted_loss((model if frozen else unfrozen)(pixels).boxes, boxes)}

    def after_step(step: int) -> None:
        if step + 1 == total or batches.is_epoch_end(step):
            with torch.autocast(model.device.type, torch.bfloat16, enabled=config.bf16):
                best.update(step + 1)

    checkpoint = directory / "checkpoint.safetensors"
    fit(
        model,
        torch.optim.AdamW(model.parameters(), weight_decay=config.weight_decay, fused=True),
        compute_losses,
        steps=total,
        learning_rate=lambda step: config.get_learning_rate(step, total),
        checkpoint=checkpoint,
        bf16=config.bf16,
        after_step=after_step,
        seed=seed,
    )
    record = {"recipe": asdict(config), "seed": seed, "pictures": len(training), "steps": total}
    record |= best.restore()
    model.save_pretrained(directory)
    processor.save_pretrained(directory)
    (directory / RECORD_FILE_NAME).write_text(json.dumps(record, indent=1) + "\n")
    for path in (checkpoint, best.path, directory / WEIGHTS_FILE_NAME):
        path.unlink()


def build_model(config: TrainingConfig) -> ChequeFieldRegressor:
    model = ChequeFieldRegressor(ChequeConfig(img_height=config.height, img_width=config.width))
    if config.backbone:
        imagenet = timm.create_model(config.backbone, pretrained=True, num_classes=0)
        model.backbone.load_state_dict(imagenet.state_dict())
    return model


def build_targets(sample: Sample) -> Tensor:
    if len(sample.cheques) != 1:
        raise InputError(
            f"{sample.path} must have exactly one cheque to train the regressor, got {len(sample.cheques)}"
        )
    fields = map(sample.cheques[0].fields.get, SIX_FIELDS)
    boxes = torch.tensor([compute_bounding_box(field.quad) if field else [nan] * 4 for field in fields])
    return boxes / torch.tensor([sample.width, sample.height] * 2)


class _Batches:
    """Concatenated shuffled epochs, so that every batch is full and depends only on its step."""

    def __init__(
        self,
        samples: Sequence[Sample],
        processor: ChequeImageProcessor,
        config: TrainingConfig,
        seed: int,
        device: str,
        compiled: bool,
    ) -> None:
        def prepare(pixels: Tensor, params: AugmentationParams) -> Tensor:
            inputs = processor.normalize(augment_images(pixels, params))
            return inputs.contiguous(memory_format=torch.channels_last)

        self._boxes = torch.stack([build_targets(sample) for sample in samples])
        self._pixels = [processor.resize(load_page_image(sample).rgb()).to(device) for sample in samples]
        self._size, self._seed, self._config = config.batch_size, seed, config
        self._prepare = torch.compile(prepare) if compiled else prepare

    def get_batch(self, step: int) -> tuple[Tensor, Tensor]:
        """Return the inputs [batch, 3, height, width] and the target boxes [batch, 6, 4]."""
        indices = list(map(self._get_sample_index, range(step * self._size, (step + 1) * self._size)))
        pixels = torch.stack([self._pixels[index] for index in indices])
        params = AugmentationParams.sample(
            self._size, self._config.width / self._config.height, self._config.flip
        )
        # Under the loop's autocast, images and boxes would be transformed in bfloat16.
        with torch.autocast(pixels.device.type, enabled=False):
            boxes = transform_boxes(self._boxes[indices], params).to(pixels.device, non_blocking=True)
            return self._prepare(pixels, params.to(pixels.device)), boxes

    def is_epoch_end(self, step: int) -> bool:
        return (step + 1) * self._size % len(self._boxes) < self._size

    def _get_sample_index(self, position: int) -> int:
        epoch, index = divmod(position, len(self._boxes))
        return int(np.random.default_rng([self._seed, epoch]).permutation(len(self._boxes))[index])


class _BestCheckpoint:
    """Keeps on disk the weights with the highest mean IoU on the validation images."""

    def __init__(
        self,
        model: ChequeFieldRegressor,
        samples: Sequence[Sample],
        processor: ChequeImageProcessor,
        path: Path,
    ) -> None:
        self.path = path
        self._model, self._detector, self._samples = model, BaselineDetector(model, "in training"), samples
        pixels = torch.stack([processor.resize(load_page_image(sample).rgb()) for sample in samples])
        self._pixels = pixels.to(model.device, memory_format=torch.channels_last)
        self._iou = load_file(path)["val_iou"].item() if path.exists() else -inf

    def update(self, step: int) -> None:
        self._model.train(False)
        size = self._model.config.img_width, self._model.config.img_height
        batches = torch.split(self._pixels, _VALIDATION_BATCH_SIZE)
        cheques = (cheque for batch in batches for cheque in self._detector.locate_resized(batch, size))
        comparisons = [
            compare(sample, build_page(sample, [cheque], size))
            for sample, cheque in zip(self._samples, cheques, strict=True)
        ]
        if (iou := score_boxes(comparisons)["six"].iou.value) > self._iou:
            self._iou = iou
            scalars = {"val_iou": torch.tensor(iou, dtype=torch.float64), "best_step": torch.tensor(step)}
            save_tensors(add_prefix(self._model.state_dict(), "model") | scalars, self.path)

    def restore(self) -> dict[str, object]:
        """Load the best weights, and return their step and IoU."""
        tensors = load_file(self.path)
        self._model.load_state_dict(select_prefix(tensors, "model"))
        return {key: tensors[key].item() for key in ("val_iou", "best_step")}
