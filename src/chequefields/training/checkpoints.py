"""Weights and training state in safetensors files."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

StateDict = dict[str, Tensor]


def save_tensors(tensors: Mapping[str, Tensor], path: Path) -> None:
    """Save atomically: an interruption leaves either the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(path.name + ".partial")
    save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, temporary_path)
    temporary_path.replace(path)


def save_weights(state: Mapping[str, Tensor], path: Path) -> None:
    """Save a state dict with its matrices and kernels in float16."""
    save_tensors(
        {name: t.half() if t.ndim > 1 and t.is_floating_point() else t for name, t in state.items()}, path
    )


def add_prefix(tensors: Mapping[str, Tensor], prefix: str) -> StateDict:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def select_prefix(tensors: Mapping[str, Tensor], prefix: str) -> StateDict:
    """Return the tensors named `<prefix>.<name>`, by `name`."""
    return {
        name.partition(".")[2]: tensor for name, tensor in tensors.items() if name.startswith(f"{prefix}.")
    }


def flatten_optimizer_state(optimizer: torch.optim.Optimizer) -> StateDict:
    """Return the per-parameter state, keyed `<parameter index>.<name>`."""
    states = optimizer.state_dict()["state"]
    return {f"{index}.{name}": tensor for index, state in states.items() for name, tensor in state.items()}


def restore_optimizer_state(optimizer: torch.optim.Optimizer, tensors: Mapping[str, Tensor]) -> None:
    """Load the result of `flatten_optimizer_state`, in each parameter's memory format."""
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    states: dict[int, StateDict] = defaultdict(dict)
    for key, tensor in tensors.items():
        index, _, name = key.partition(".")
        parameter = parameters[int(index)]
        is_elementwise = tensor.shape == parameter.shape
        states[int(index)][name] = torch.empty_like(parameter).copy_(tensor) if is_elementwise else tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
