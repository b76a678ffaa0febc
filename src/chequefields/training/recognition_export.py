"""Export of the recognizer: `lines.onnx` with int8 convolutions, and `lines.safetensors` for fine-tuning."""

import logging
import tempfile
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime import quantization

from chequefields.recognition import crops
from chequefields.training import checkpoints, onnx_export
from chequefields.training.recognition_dataset import LineExample
from chequefields.training.recognition_networks import PackedLineRecognizer, Recognizer

_INPUT_NAMES = ("image", "line_types")
_LINES_PER_CALIBRATION_BATCH = 8


def export_recognizer(
    network: Recognizer, directory: Path, calibration_lines: Sequence[LineExample] = ()
) -> None:
    """Write `lines.onnx` and `lines.safetensors`.

    Args:
        calibration_lines: The lines whose activations set the ranges of static int8 quantization. Without
            any, the network is exported in floating point.
    """
    checkpoints.save_weights(network.state_dict(), directory / "lines.safetensors")
    step_count = torch.export.Dim.DYNAMIC
    model = onnx_export.convert_to_onnx(
        PackedLineRecognizer(network),
        (torch.zeros(1, 1, crops.HEIGHT, 65 * crops.OUTPUT_STRIDE), torch.zeros(65, dtype=torch.long)),
        dynamic_shapes=({3: step_count}, {0: step_count}),
        input_names=_INPUT_NAMES,
    )
    if calibration_lines:
        model = _quantize_convolutions(model, calibration_lines)
    else:
        onnx_export.store_weights_as_float16(model.graph)
    onnx_export.save_onnx(model, directory / "lines.onnx")


class _CalibrationReader(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, lines: Sequence[LineExample]) -> None:
        self._batches = batched(lines, _LINES_PER_CALIBRATION_BATCH, strict=False)

    def get_next(self) -> dict[str, Any] | None:
        if not (lines := next(self._batches, None)):
            return None
        images, line_types = [line.image for line in lines], [line.line_type for line in lines]
        image, step_types, _ = crops.pack_lines(images, line_types)
        return dict(zip(_INPUT_NAMES, (image[None, None], step_types), strict=True))


def _select_quantized_nodes(graph: onnx.GraphProto) -> list[str]:
    """Return the dense hidden convolutions, and the residual additions and activations that follow them."""
    shapes = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    names = []
    activation_inputs: set[str] = set()
    convolution_outputs: set[str] = set()
    rectified = {node.input[0] for node in graph.node if node.op_type == "Relu"}
    for node in graph.node:
        if node.op_type == "Conv":
            _, channel_count, *kernel_size = shapes[node.input[1]]
            is_selected = channel_count > 1 and kernel_size != [1, 1]
            convolution_outputs.update(node.output if is_selected else ())
        elif node.op_type == "Add":
            is_selected = node.output[0] in rectified and not convolution_outputs.isdisjoint(node.input)
        else:
            is_selected = node.op_type == "Relu" and node.input[0] in activation_inputs
        if is_selected:
            names.append(node.name)
            activation_inputs.update(node.output)
    return names


def _quantize_convolutions(model: onnx.ModelProto, lines: Sequence[LineExample]) -> onnx.ModelProto:
    logging.disable(logging.WARNING)  # The quantizer advises on the root logger.
    try:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "quantized.onnx")
            quantization.quantize_static(
                model,
                path,
                _CalibrationReader(lines),
                nodes_to_quantize=_select_quantized_nodes(model.graph),
                per_channel=True,
                reduce_range=True,  # Without VNNI, products of full-range weights saturate.
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            )
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
