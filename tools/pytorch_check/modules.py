"""Each module loads PyTorch's weights, and gives its outputs, gradients and running statistics."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from session import Session
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from training import TRAINING_NAMES

Tensors = dict[str, torch.Tensor]

# Both the relative and the absolute tolerance.
TOLERANCES = {torch.float32: 1e-4, torch.float64: 1e-10}
# PyTorch's gradients of these use constants rounded to float32, even in float64.
ROUNDED_IN_PYTORCH = ("Hardsigmoid", "CELU")
FLOAT32_ROUNDING = 1e-7


def packed(module: torch.nn.Module, padded: torch.Tensor, lengths: torch.Tensor) -> tuple[Any, Any]:
    outputs, state = module(pack_padded_sequence(padded, lengths, enforce_sorted=False))
    return pad_packed_sequence(outputs)[0], state


NAMES = vars(torch) | vars(torch.nn) | {"packed": packed, "functional": torch.nn.functional} | TRAINING_NAMES


def tensors_in(value: Any) -> list[torch.Tensor]:
    if isinstance(value, tuple):
        return [tensor for part in value for tensor in tensors_in(part)]
    return [] if value is None else [value]


def copies(prefix: str, tensors: Any) -> Tensors:
    named = tensors.items() if isinstance(tensors, dict) else enumerate(tensors)
    return {
        f"{prefix}.{key}": value.detach().contiguous().clone() for key, value in named if value is not None
    }


def record(twin: str, inputs: str, call: str, training: bool) -> tuple[Tensors, Tensors]:
    """The question for Eagre, and PyTorch's answer."""
    module = eval(twin, NAMES).train(training)
    # Weights that start as zeros or ones would hide a mistake.
    for value in module.state_dict().values():
        value += 0.3 * torch.rand_like(value) - 0.15 if value.is_floating_point() else 2
    x = tuple(value.requires_grad_(value.is_floating_point()) for value in tensors_in(eval(inputs, NAMES)))
    question = (
        {"training": torch.tensor(training)} | copies("state", module.state_dict()) | copies("input", x)
    )

    outputs = tensors_in(eval(call, NAMES | {"module": module, "x": x}))
    upstream = [torch.randn_like(output) for output in outputs]
    if outputs[0].requires_grad:
        torch.autograd.backward(outputs, upstream)
    return question | copies("upstream", upstream), (
        copies("output", outputs)
        | copies("input_gradient", [value.grad for value in x])
        | copies("gradient", {key: value.grad for key, value in module.named_parameters()})
        | copies("state", module.state_dict())
    )


def faults(answer: Path, expected: Tensors, tolerance: float) -> Iterator[str]:
    with safe_open(answer, "pt") as file:
        if error := (file.metadata() or {}).get("error"):
            yield error
            return
    actual = load_file(answer)
    for key in sorted(actual.keys() ^ expected.keys()):
        yield f"only {'Eagre' if key in actual else 'PyTorch'} has {key}"
    for key in sorted(actual.keys() & expected.keys()):
        try:
            torch.testing.assert_close(actual[key], expected[key], rtol=tolerance, atol=tolerance)
        except AssertionError as difference:
            yield f"{key}: {' '.join(str(difference).split())}"


def check_modules(session: Session) -> None:
    cases = [line.split("\t") for line in session.ask("list").splitlines()]
    questions = session.folder("questions")
    recorded = []
    for (number, (twin, inputs, call)), dtype, training in product(
        enumerate(cases), TOLERANCES, (True, False)
    ):
        torch.set_default_dtype(dtype)
        question, expected = record(twin, inputs, call, training)
        name = f"{number}-{dtype}-{training}.safetensors"
        save_file(question, questions / name)
        tolerance = max(TOLERANCES[dtype], FLOAT32_ROUNDING if twin.startswith(ROUNDED_IN_PYTORCH) else 0)
        recorded.append((name, f"{twin}, {call}, {dtype}, training={training}", expected, tolerance))
    torch.set_default_dtype(torch.float32)

    for plans in ("never", "always"):
        answers = session.folder(plans)
        session.ask("modules", questions, answers, EAGRE_PLANS=plans)
        for name, title, expected, tolerance in recorded:
            found = list(faults(answers / name, expected, tolerance))
            session.expect(not found, "\n  ".join([f"{title}, EAGRE_PLANS={plans}", *found]))
    print(f"modules: {len(cases)} cases, in both dtypes, training and not, with and without plans")
