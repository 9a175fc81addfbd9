"""Muon (Jordan et al., 2024): momentum, with each update made nearly orthogonal.

For the trunk's matrices it learns from fewer games than Adam does. PyTorch's own version works in
bfloat16, which is slow on most CPUs.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

UPDATE_RMS = 0.2  # scales an update so that Adam's learning rate suits it
LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315  # the paper's Newton-Schulz polynomial
ITERATIONS = 4


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], momentum: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._momentum, self._weight_decay = momentum, weight_decay

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for step in self.steps():
            step()

    def steps(self) -> list[Callable[[], None]]:
        """One for each matrix. They are independent, so threads may take them."""
        matrices = [matrix for matrix in self.param_groups[0]["params"] if matrix.grad is not None]
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        return [functools.partial(self._step, matrix) for matrix in matrices]

    @torch.no_grad()
    def _step(self, matrix: Any) -> None:
        rate, momentum = self.param_groups[0]["lr"], self.state[matrix]["momentum"]
        momentum.lerp_(matrix.grad, 1 - self._momentum)
        direction = orthogonalised(matrix.grad.lerp(momentum, self._momentum))
        matrix.mul_(1 - rate * self._weight_decay)
        matrix.add_(direction, alpha=-rate * UPDATE_RMS * max(matrix.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same directions, with every singular value brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        correction = torch.addmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC)
        matrix = torch.addmm(matrix, correction, matrix, beta=LINEAR)
    return matrix
