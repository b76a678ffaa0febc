"""Muon for hidden layers and Adam for the rest, which converges in far fewer steps than Adam alone."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_MUON_MOMENTUM, _WEIGHT_DECAY = 0.93, 0.05
_ADAM_BETAS = 0.9, 0.98
_EAGER_STEP_COUNT = 3


def orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of `matrices` [N, rows, columns] toward 1, by Newton-Schulz iteration."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if is_tall else matrices
    x = x / (torch.linalg.matrix_norm(x.float(), keepdim=True) + 1e-7).to(x.dtype)
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if is_tall else x


class Muon(torch.optim.Optimizer):
    """Muon for the weights of bias-free convolutions and linear layers, and Adam for other parameters.

    Muon's updates are scaled to Adam's size, so one learning rate serves both. Unlike the implementations in
    torch and timm, weights of equal shape are orthogonalized as one batch, and the step can be a CUDA graph.

    Args:
        model: Already on its device.
        bf16: Whether to orthogonalize in bfloat16.
        cuda_graph: Whether to capture the step as a CUDA graph. The same parameters must then receive
            gradients at every step.
    """

    def __init__(self, model: nn.Module, bf16: bool, cuda_graph: bool = False) -> None:
        super().__init__(model.parameters(), {"lr": 0.0})
        layers = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
        self._hidden = {layer.weight for layer in layers if layer.bias is None and layer.weight.shape[1] > 1}
        self._dtype = torch.bfloat16 if bf16 else torch.float32
        self._learning_rate = torch.zeros((), device=next(model.parameters()).device)
        self._capture_step = _EAGER_STEP_COUNT if cuda_graph else None
        self._graph: torch.cuda.CUDAGraph | None = None
        self._step_count = 0

    def zero_grad(self, set_to_none: bool = True) -> None:
        """A CUDA graph needs the gradients to keep their addresses."""
        gradients = [p.grad for p in self.param_groups[0]["params"] if p.grad is not None]
        if self._capture_step is None:
            super().zero_grad(set_to_none)
        elif gradients:
            torch._foreach_zero_(gradients)

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        self._learning_rate.fill_(self.param_groups[0]["lr"])
        if self._step_count == self._capture_step:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                self._update_parameters()
        self._step_count += 1
        if self._graph:
            self._graph.replay()
        else:
            self._update_parameters()

    def _update_parameters(self) -> None:
        hidden_by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        others: list[Tensor] = []
        for parameter in self.param_groups[0]["params"]:
            if parameter.grad is not None:
                parameter.grad.nan_to_num_(0, 0, 0)
                (hidden_by_shape[parameter.shape] if parameter in self._hidden else others).append(parameter)
        for weights in hidden_by_shape.values():
            self._apply_muon(weights)
        if others:
            self._apply_adam(others)

    def _get_state(self, parameters: list[Any], name: str) -> list[Tensor]:
        for parameter in parameters:
            if name not in self.state[parameter]:
                self.state[parameter][name] = torch.zeros_like(parameter)
        return [self.state[parameter][name] for parameter in parameters]

    def _apply_muon(self, weights: list[Any]) -> None:
        gradients, momenta = [weight.grad for weight in weights], self._get_state(weights, "momentum")
        torch._foreach_lerp_(momenta, gradients, 1 - _MUON_MOMENTUM)
        nesterov = torch.stack(torch._foreach_lerp(gradients, momenta, _MUON_MOMENTUM))
        updates = orthogonalize(nesterov.flatten(2).to(self._dtype)).float()
        updates = updates * (self._learning_rate * 0.2 * max(updates.shape[1:]) ** 0.5)
        torch._foreach_mul_(weights, 1 - self._learning_rate * _WEIGHT_DECAY)
        torch._foreach_sub_(weights, list(updates.reshape(nesterov.shape)))

    def _apply_adam(self, parameters: list[Any]) -> None:
        """Without bias correction, for which the learning rate's warm-up stands in."""
        gradients = [parameter.grad for parameter in parameters]
        means, squares = self._get_state(parameters, "mean"), self._get_state(parameters, "square")
        torch._foreach_lerp_(means, gradients, 1 - _ADAM_BETAS[0])
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - _ADAM_BETAS[1])
        updates = torch._foreach_div(means, torch._foreach_add(torch._foreach_sqrt(squares), 1e-8))
        torch._foreach_mul_(updates, self._learning_rate)
        torch._foreach_sub_(parameters, updates)
