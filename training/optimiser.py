"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each matrix's gradients.

A small network on a processor gets few steps, and this makes far more of each than Adam does.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _MEMORY, _DECAY = 0.93, 0.99, 0.02
_LARGEST_SIDE, _REFRESH_STEPS = 400, 20


class _Moments:
    def __init__(self, parameter: Tensor) -> None:
        self.first, self.second = torch.zeros_like(parameter), torch.zeros_like(parameter)
        sides = enumerate(parameter.shape if parameter.ndim == 2 else ())
        self.products = {axis: torch.zeros(n, n) for axis, n in sides if n <= _LARGEST_SIDE}
        self.bases: dict[int, Tensor] = {}

    def turn(self, values: Tensor, back: bool = False) -> Tensor:
        for axis, basis in self.bases.items():
            basis = basis.T if back else basis
            values = values @ basis if axis else basis.T @ values
        return values

    def refresh(self) -> None:
        """One step of subspace iteration, with the second moments kept in the bases' order."""
        for axis, product in self.products.items():
            product = product / (product.trace() + 1e-30) + 1e-7 * torch.eye(len(product))
            if axis not in self.bases:
                self.bases[axis] = torch.linalg.eigh(product.double())[1].flip(1).float()
                continue
            image = product @ self.bases[axis]
            order = (self.bases[axis] * image).sum(dim=0).argsort(descending=True)
            self.second = self.second.index_select(axis, order)
            self.bases[axis] = torch.linalg.qr(image[:, order])[0]


class Soap:
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._moments = {parameter: _Moments(parameter) for parameter in parameters}
        self._n_steps = 0

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self._n_steps += 1
        size = rate * (1 - _MEMORY**self._n_steps) ** 0.5 / (1 - _MOMENTUM**self._n_steps)
        for parameter, moments in self._moments.items():
            gradient, parameter.grad = parameter.grad, None
            for axis, product in moments.products.items():
                side = gradient.T if axis else gradient
                product.addmm_(side, side.T, beta=_MEMORY, alpha=1 - _MEMORY)
            if self._n_steps % _REFRESH_STEPS == 1:
                moments.refresh()
            moments.first.lerp_(gradient, 1 - _MOMENTUM)
            moments.second.lerp_(moments.turn(gradient).square(), 1 - _MEMORY)
            change = moments.turn(moments.first) / (moments.second.sqrt() + 1e-10)
            parameter.mul_(1 - rate * _DECAY).sub_(moments.turn(change, back=True), alpha=size)
