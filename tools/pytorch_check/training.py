"""The names that the cases of training.cpp use: each function here has its twin there."""

from collections.abc import Callable
from importlib import import_module
from typing import Any
from unittest.mock import patch

import torch


def accurate_digamma(x: Any) -> Any:
    """PyTorch's own derivative of digamma is right to only nine digits, and its zeta function to all."""
    fixed = x.detach()
    return torch.special.digamma(fixed) + (x - fixed) * torch.special.zeta(2, fixed)


def facts(make: Callable[..., Any], names: str, value: Any, *parameters: Any) -> tuple[Any, ...]:
    """Properties of a distribution, whose divergence is from the one with its parameters in reverse order."""
    p, q = make(*parameters), make(*(parameter.flip(0) for parameter in parameters))
    known = {
        "log_prob": lambda: p.log_prob(value),
        "cdf": lambda: p.cdf(value),
        "icdf": lambda: p.icdf(value),
        "entropy": lambda: p.entropy(),
        "mean": lambda: p.mean,
        "variance": lambda: p.variance,
        "kl": lambda: torch.distributions.kl_divergence(p, q),
    }
    with patch("torch.digamma", accurate_digamma), patch("torch.Tensor.digamma", accurate_digamma):
        return tuple(known[name]() for name in names.split())


def descent(make: Callable[..., Any], start: Any, gradients: Any) -> Any:
    weight = start.detach().clone()
    optimizer = make([weight])
    # PyTorch's Muon rounds to bfloat16 for the sake of GPUs, and Eagre's does not.
    with patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
        for gradient in gradients.detach():
            weight.grad = gradient
            optimizer.step()
    return weight


def rates(make: Callable[..., Any], steps: int) -> Any:
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=2, momentum=0.5)
    schedule, rows = make(optimizer), []
    for _ in range(steps):
        rows.append([float(optimizer.param_groups[0][key]) for key in ("lr", "momentum")])
        schedule.step()
    return torch.tensor(rows)


def average(decay: float | None, weights: Any) -> Any:
    model = torch.nn.ParameterList([weights[0].detach().clone()])
    rule = None if decay is None else torch.optim.swa_utils.get_ema_multi_avg_fn(decay)
    averaged = torch.optim.swa_utils.AveragedModel(model, multi_avg_fn=rule)
    for weight in weights.detach():
        model[0].data = weight
        averaged.update_parameters(model)
    return averaged.module[0].detach()


def vision() -> Any:
    return import_module("torchvision.transforms")


TRAINING_NAMES = {function.__name__: function for function in (facts, descent, rates, average, vision)} | {
    "D": torch.distributions,
    "S": torch.optim.lr_scheduler,
}
