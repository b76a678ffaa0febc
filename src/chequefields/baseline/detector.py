"""A saved regressor as a model for `locate` and `evaluate`."""

import json
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor
from transformers import AutoModel, PreTrainedModel

from chequefields.baseline.configuration_cheque import ChequeConfig
from chequefields.baseline.image_processing_cheque import ChequeImageProcessor
from chequefields.baseline.modeling_cheque import ChequeFieldRegressor
from chequefields.errors import InputError
from chequefields.pages import PageImage
from chequefields.prior import build_full_image_cheque
from chequefields.results import Cheque


class BaselineDetector:
    """Always predicts one upright cheque that fills the image, as the published model does."""

    def __init__(self, model: PreTrainedModel, version: str) -> None:
        self.version = version
        self._model = model
        self._processor = ChequeImageProcessor.from_config(model.config)

    @classmethod
    def load(cls, name: str, threads: int | None, trust_remote_code: bool = False) -> Self:
        if threads:
            torch.set_num_threads(threads)
        return cls(load_regressor(name, trust_remote_code), f"baseline-{Path(name).resolve().name}")

    def locate(self, image: PageImage, /) -> list[Cheque]:
        pixels = self._processor.resize(image.rgb())
        return self.locate_resized(pixels[None].contiguous(), (image.width, image.height))

    def locate_resized(self, pixels: Tensor, size: tuple[int, int]) -> list[Cheque]:
        """Predict one cheque for each of `pixels` [batch, 3, H, W], in an image of `size` (width, height)."""
        with torch.inference_mode():
            inputs = self._processor.normalize(pixels.to(self._model.device))
            fractions = self._model(pixel_values=inputs).boxes
        predictions = self._processor.postprocess_boxes(fractions.cpu(), [(1, 1)] * len(pixels))
        return [build_full_image_cheque(boxes, *size) for boxes in predictions]


def load_regressor(name: str, trust_remote_code: bool = False) -> PreTrainedModel:
    """Load safetensors weights into our class, or with `trust_remote_code` into the model's own."""
    try:
        return _load_with_remote_code(name) if trust_remote_code else _load_with_local_code(Path(name))
    except Exception as error:  # transformers, the hub and safetensors share no narrower type.
        advice = "" if trust_remote_code else "; to run the code that comes with it, pass --trust-remote-code"
        raise InputError(f"the model {name} cannot be loaded: {error}{advice}") from error


def _load_with_remote_code(name: str) -> PreTrainedModel:
    model: PreTrainedModel
    model, loading_info = AutoModel.from_pretrained(
        name, trust_remote_code=True, use_safetensors=True, dtype=torch.float32, output_loading_info=True
    )
    if loading_info["missing_keys"] or not hasattr(model.config, "field_names"):
        raise InputError("its weights are not those of a cheque field regressor")
    return model


def _load_with_local_code(directory: Path) -> PreTrainedModel:
    stored = json.loads((directory / "config.json").read_bytes())
    # Only our own settings are taken, since others in a config can make transformers fetch and run code.
    settings = {key: stored[key] for key in ChequeConfig.__annotations__ if key in stored}
    model, weights = (
        ChequeFieldRegressor(ChequeConfig(**settings)),
        load_file(directory / "model.safetensors"),
    )
    if weights.keys() != model.state_dict().keys():
        raise InputError("its weights are named differently from ours")
    model.load_state_dict(weights)
    model.train(False)
    return model
