"""The CTC line recognizers.

Both take standardized gray lines [B, 1, 48, W] with W a multiple of 4, the line type of each time step
[B, W / 4] (0 between lines) and, for packed rows, each time step's segment number [B, W / 4]. They return
log probabilities [B, W / 4, classes] and text geometry [B, W / 4, 2]. Attribute names are stored as the
names of weights.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from chequefields.errors import InputError
from chequefields.recognition.charset import CHARSET
from chequefields.recognition.crops import HEIGHT, LINE_TYPES

_ATTENTION_SLOPES = (0.5, 0.15, 0.04, 0.0)
"""Each head's penalty for a token of distance, as in ALiBi."""
_HEAD_COUNT = len(_ATTENTION_SLOPES)
Pair = int | tuple[int, int]


@dataclass(frozen=True)
class RecognizerConfig:
    """The widths of the four convolution stages, the depths of the last three, and the attention's size."""

    channels: tuple[int, int, int, int]
    depths: tuple[int, int, int]
    dim: int
    layer_count: int


CONFIGS = {
    "small": RecognizerConfig((16, 32, 64, 96), (1, 2, 1), 160, 2),
    "medium": RecognizerConfig((32, 64, 96, 128), (1, 2, 1), 256, 3),
    "large": RecognizerConfig((48, 96, 160, 256), (1, 3, 2), 384, 4),
}
ARCHITECTURES = ("convolutional", *CONFIGS)


def _build_conv(
    in_channels: int, out_channels: int, kernel: Pair = 3, stride: Pair = 1, padding: int = 1
) -> nn.Module:
    conv = nn.Conv2d(in_channels, out_channels, kernel, stride, padding, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


def _build_line_type_embedding(dim: int) -> nn.Embedding:
    embedding = nn.Embedding(len(LINE_TYPES) + 1, dim)
    nn.init.normal_(embedding.weight, std=0.3)
    return embedding


def _to_feature_map(sequence: Tensor) -> Tensor:
    """[B, T, C] to [B, C, 1, T], in channels-last memory."""
    return sequence[:, None].permute(0, 3, 1, 2)


class ResidualConv(nn.Module):
    def __init__(self, channels: int, kernel_height: int = 3, dilation: int = 1) -> None:
        super().__init__()
        padding = (kernel_height // 2, dilation)
        self.conv = nn.Conv2d(channels, channels, (kernel_height, 3), 1, padding, (1, dilation), bias=False)
        self.norm = nn.BatchNorm2d(channels)
        nn.init.constant_(self.norm.weight, 0.5)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.norm(self.conv(x)))


class AttentionBlock(nn.Module):
    """A pre-norm transformer block. Position comes from a convolution and a bias, so any length works."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.position = nn.Conv2d(dim, dim, (1, 5), padding=(0, 2), groups=dim)
        self.attention_norm, self.mlp_norm = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.qkv, self.projection = nn.Linear(dim, 3 * dim, bias=False), nn.Linear(dim, dim, bias=False)
        self.expand, self.contract = nn.Linear(dim, 2 * dim, bias=False), nn.Linear(2 * dim, dim, bias=False)
        for parameter in (self.projection.weight, self.contract.weight, *self.position.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        """`x` is [B, T, dim]; `bias` [B or 1, heads, T, T] is added to the attention logits."""
        batch_size, length, dim = x.shape
        x = x + self.position(_to_feature_map(x))[:, :, 0].transpose(1, 2)
        qkv = self.qkv(self.attention_norm(x)).reshape(batch_size, length, 3, _HEAD_COUNT, dim // _HEAD_COUNT)
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind(0)
        weights = (query @ key.transpose(2, 3) * (dim // _HEAD_COUNT) ** -0.5 + bias).softmax(-1)
        x = x + self.projection(
            (weights.to(value.dtype) @ value).transpose(1, 2).reshape(batch_size, length, dim)
        )
        return torch.add(x, self.contract(self.expand(self.mlp_norm(x)).relu()))


class LineRecognizer(nn.Module):
    """Convolutions over the image, then self-attention along the line, within each segment."""

    slopes: Tensor

    def __init__(self, config: RecognizerConfig) -> None:
        super().__init__()
        layers = [_build_conv(1, config.channels[0], 4, 2, 1)]
        for index, (stride, depth) in enumerate(zip(((2, 2), (2, 1), (2, 1)), config.depths, strict=True)):
            channels = config.channels[index + 1]
            layers.append(_build_conv(config.channels[index], channels, stride=stride))
            layers += [ResidualConv(channels, dilation=1 + block % 2) for block in range(depth)]
        layers.append(_build_conv(config.channels[-1], config.dim, (HEIGHT // 16, 1), padding=0))
        self.backbone = nn.Sequential(*layers)
        self.kind_embedding = _build_line_type_embedding(config.dim)
        self.local_context = ResidualConv(config.dim, 1)
        self.blocks = nn.ModuleList(AttentionBlock(config.dim) for _ in range(config.layer_count))
        self.context_norm = nn.LayerNorm(config.dim)
        self.refine = ResidualConv(config.dim, 1)
        self.character_head, self.extent_head = nn.Linear(config.dim, len(CHARSET)), nn.Linear(config.dim, 2)
        nn.init.zeros_(self.extent_head.weight)
        self.register_buffer("slopes", torch.tensor(_ATTENTION_SLOPES)[None, :, None, None], persistent=False)

    def forward(
        self, image: Tensor, line_types: Tensor, segments: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        features = self.backbone(image)
        features = self.local_context(
            features + _to_feature_map(self.kind_embedding(line_types)).to(features.dtype)
        )
        tokens = functional.avg_pool2d(features, (1, 2), ceil_mode=True)[:, :, 0].transpose(1, 2)
        positions = torch.arange(tokens.shape[1], device=image.device).float()
        bias = -(positions[:, None] - positions).abs() * self.slopes
        if segments is not None:
            bias = bias - 1e4 * (segments[:, None, ::2, None] != segments[:, None, None, ::2])
        for block in self.blocks:
            tokens = block(tokens, bias)
        context = self.context_norm(tokens)
        context = _to_feature_map(torch.stack([context, context], 2).flatten(1, 2)[:, : features.shape[3]])
        steps = self.refine(features + context.to(features.dtype))[:, :, 0].transpose(1, 2)
        return self.character_head(steps).float().log_softmax(2), self.extent_head(steps).float()


class ConvRecognizer(nn.Module):
    """Dilated convolutions in place of attention. This is the architecture of model format 1."""

    def __init__(self) -> None:
        super().__init__()
        self.strokes = nn.Sequential(
            _build_conv(1, 16, 4, 2, 1), nn.Sequential(_build_conv(16, 48, stride=2), ResidualConv(48))
        )
        self.shapes = nn.Sequential(
            _build_conv(48, 64, stride=(2, 1)),
            ResidualConv(64),
            ResidualConv(64, dilation=2),
            _build_conv(64, 96, stride=(2, 1)),
            _build_conv(96, 192, (HEIGHT // 16, 1), padding=0),
        )
        self.kinds = _build_line_type_embedding(192)
        self.context = nn.Sequential(*(ResidualConv(192, 1, dilation) for dilation in (1, 2, 4, 8, 1)))
        self.characters, self.extents = nn.Conv2d(192, len(CHARSET), 1), nn.Conv2d(192, 2, 1)
        nn.init.zeros_(self.extents.weight)

    def forward(
        self, image: Tensor, line_types: Tensor, segments: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        features = self.shapes(self.strokes(image))
        features = self.context(features + _to_feature_map(self.kinds(line_types)).to(features.dtype))
        logits, geometry = (
            head(features)[:, :, 0].transpose(1, 2).float() for head in (self.characters, self.extents)
        )
        return logits.log_softmax(2), geometry


Recognizer = LineRecognizer | ConvRecognizer


class PackedLineRecognizer(nn.Module):
    """A recognizer with the interface of `lines.onnx`: one row of lines, separated by steps of type 0."""

    def __init__(self, network: Recognizer) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, line_types: Tensor) -> tuple[Tensor, Tensor]:
        """Map `image` [1, 1, 48, 4 T] and `line_types` [T] to log probabilities and geometry [T, ...]."""
        is_text = (line_types > 0).long()
        segments = (1 - is_text).cumsum(0).add(1) * is_text
        scores, geometry = self.network(image, line_types[None], segments[None])
        return scores[0], geometry[0]


def build_recognizer(architecture: str) -> Recognizer:
    """Return an untrained network; `architecture` is one of `ARCHITECTURES`."""
    return ConvRecognizer() if architecture == "convolutional" else LineRecognizer(CONFIGS[architecture])


def load_recognizer(directory: Path) -> Recognizer:
    """Load a model directory's `lines.safetensors` or, in format 1, the weights inside `lines.onnx`.

    Raises:
        InputError: If the file is unreadable, or its weights fit none of `ARCHITECTURES`.
    """
    path = directory / "lines.safetensors"
    if not path.exists():
        from chequefields.training.onnx_export import read_onnx_weights

        return restore_recognizer(read_onnx_weights(directory / "lines.onnx"), directory / "lines.onnx")
    try:
        return restore_recognizer(load_file(path), path)
    except SafetensorError as error:
        raise InputError(f"{path} is not a safetensors file: {error}") from error


def restore_recognizer(weights: Mapping[str, Tensor], source: Path) -> Recognizer:
    """Return the architecture that `weights` fit, with them loaded. Errors name `source`."""
    for architecture in ARCHITECTURES:
        network = build_recognizer(architecture)
        state = {name: t for name, t in network.state_dict().items() if t.is_floating_point()}
        if all(name in weights and weights[name].shape == tensor.shape for name, tensor in state.items()):
            network.load_state_dict({name: weights[name] for name in state}, strict=False)
            return network
    raise InputError(f"the weights in {source} fit none of the recognizers {', '.join(ARCHITECTURES)}")
