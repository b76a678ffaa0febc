"""Export to ONNX with torch's weight names kept, so that fine-tuning can start from the exported files."""

import hashlib
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper
from torch import Tensor, nn

from chequefields.errors import InputError

_FLOAT16_SUFFIX = ".half"


def export_network(network: nn.Module, input_size: tuple[int, int], path: Path) -> None:
    """Write `network`, whose input is a gray image of `input_size` (width, height), with float16 weights."""
    model = convert_to_onnx(network, (torch.zeros(1, 1, *input_size[::-1]),), optimize=False)
    _remove_zero_biases(model.graph)
    store_weights_as_float16(model.graph)
    save_onnx(model, path)


def convert_to_onnx(network: nn.Module, inputs: tuple[Tensor, ...], **options: Any) -> onnx.ModelProto:
    """Trace `network` in eval mode. `options` are those of `torch.onnx.export`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    program = torch.onnx.export(network.eval(), inputs, verbose=False, **options)
    assert program
    model: onnx.ModelProto = program.model_proto
    return model


def save_onnx(model: onnx.ModelProto, path: Path) -> None:
    """Save `model` without the exporter's metadata, whose stack traces hold local paths."""
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.initializer, *graph.input, *graph.output]
    for part in parts:
        del part.metadata_props[:]
    del graph.value_info[:]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())


def compute_file_digest(paths: Iterable[Path]) -> str:
    """Return 8 hexadecimal digits that identify the contents of `paths`."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:8]


def read_onnx_weights(path: Path) -> dict[str, Tensor]:
    """Return the initializers of a file that `export_network` wrote, by their names in torch."""
    try:
        initializers = onnx.load(path, load_external_data=False).graph.initializer
    except (OSError, DecodeError) as error:
        raise InputError(f"{path} cannot be loaded as a network: {error}") from error
    return {
        t.name.removesuffix(_FLOAT16_SUFFIX): torch.tensor(numpy_helper.to_array(t)) for t in initializers
    }


def load_onnx_weights(network: nn.Module, path: Path) -> None:
    """Load the weights of a file that `export_network` wrote into `network`."""
    weights = read_onnx_weights(path)
    names = [name for name, tensor in network.state_dict().items() if tensor.is_floating_point()]
    if missing := [name for name in names if name not in weights]:
        raise InputError(f"{path} has no weights named {missing[0]}, so training cannot start from it")
    network.load_state_dict({name: weights[name] for name in names}, strict=False)


def _remove_zero_biases(graph: onnx.GraphProto) -> None:
    """The exporter computes zeros for a missing bias, which stops onnxruntime from fusing that layer."""
    stored = {tensor.name for tensor in graph.initializer}
    needed = {output.name for output in graph.output}
    for node in reversed(list(graph.node)):
        if node.op_type == "Conv" and node.input[-1] not in stored:
            del node.input[-1]
        if needed.isdisjoint(node.output):
            graph.node.remove(node)
        else:
            needed.update(node.input)


def store_weights_as_float16(graph: onnx.GraphProto) -> None:
    """Halve the size of matrices and kernels. onnxruntime casts them back once, as it loads."""
    for tensor in graph.initializer:
        if len(tensor.dims) > 1 and tensor.data_type == onnx.TensorProto.FLOAT:
            name = tensor.name
            tensor.CopyFrom(
                numpy_helper.from_array(
                    numpy_helper.to_array(tensor).astype(np.float16), name + _FLOAT16_SUFFIX
                )
            )
            graph.node.insert(
                0, helper.make_node("Cast", [name + _FLOAT16_SUFFIX], [name], to=onnx.TensorProto.FLOAT)
            )
