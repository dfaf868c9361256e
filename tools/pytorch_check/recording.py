"""Runs ops in PyTorch, and writes them down as a case for eagre-conformance."""

import inspect
import math
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import torch

# Arguments that Eagre lacks, and the value at which they change nothing.
UNUSED: dict[str, Any] = {"sparse": False, "sparse_grad": False, "scale_grad_by_freq": False}
UNUSED |= dict.fromkeys(
    ("layout", "device", "pin_memory", "out", "align_to_window", "size_average", "reduce")
)

# Relative to each element, and to the largest of the case.
TOLERANCES = {torch.float32: 1e-4, torch.complex64: 1e-4, torch.float64: 1e-9, torch.complex128: 1e-9}
# Two units in the last place.
TOLERANCES |= {torch.bfloat16: 2**-6, torch.float16: 2**-9}


def encode_number(number: Any) -> Any:
    if isinstance(number, complex):
        return {"real": encode_number(number.real), "imag": encode_number(number.imag)}
    return str(number) if isinstance(number, float) and not math.isfinite(number) else number


def real_numbers(tensor: Any) -> Any:
    plain = tensor.detach().resolve_conj().resolve_neg()
    return (torch.view_as_real(plain) if plain.is_complex() else plain).flatten()


def describe(tensor: Any) -> dict[str, Any]:
    numbers = real_numbers(tensor)
    data = (numbers.int() if numbers.dtype == torch.bool else numbers).tolist()
    dtype = str(tensor.dtype).removeprefix("torch.")
    return {"dtype": dtype, "shape": list(tensor.shape), "data": list(map(encode_number, data))}


def bind_schema(schema: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    given = dict(zip((argument.name for argument in schema.arguments), args, strict=False)) | kwargs
    named = {argument.name: given.get(argument.name, argument.default_value) for argument in schema.arguments}
    for argument in schema.arguments:
        if "List[int]" in str(argument.type) and isinstance(named[argument.name], int):
            named[argument.name] = [named[argument.name]] * (argument.N or 1)
    return named


def call_by_name(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """Calls the first overload of an ATen op that takes the arguments, and names them as it does."""
    packet = getattr(torch.ops.aten, name)
    faults = []
    for overload in (getattr(packet, key) for key in packet.overloads()):
        try:
            return bind_schema(overload._schema, args, kwargs), overload(*args, **kwargs)
        except RuntimeError as fault:
            faults.append(fault)
    raise RuntimeError(f"no overload of {name} takes its sample: {faults[0]}")


def python_function(path: str) -> Callable[..., Any] | None:
    """The function of `torch` at a path, if it is written in Python and so has a signature of its own."""
    function = reduce(lambda scope, part: getattr(scope, part, None), path.split("."), torch)
    return function if inspect.isfunction(function) else None


def binding_name(path: str) -> str:
    return path.removeprefix("nn.functional.").replace(".", "_")


class Recording:
    def __init__(self) -> None:
        self.tensors: dict[str, Any] = {}
        self.inputs: dict[str, Any] = {}
        self.steps: list[dict[str, Any]] = []

    def call(self, path: str, *args: Any, **kwargs: Any) -> list[Any]:
        """Runs an op such as "linalg.eig", and returns its results."""
        return self.call_as(path, python_function(path), args, kwargs)

    def call_as(
        self, path: str, function: Callable[..., Any] | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> list[Any]:
        if function is None:
            named, result = call_by_name(binding_name(path), args, kwargs)
        else:
            bound = inspect.signature(function).bind(*args, **kwargs)
            bound.apply_defaults()
            named, result = dict(bound.arguments), function(*args, **kwargs)
        named = {key: value for key, value in named.items() if value is not UNUSED.get(key, ...)}
        results = [result] if isinstance(result, torch.Tensor) else list(result)
        self.add_step({"op": binding_name(path)}, named, results)
        return results

    def differentiate(self, results: list[Any]) -> list[Any]:
        outputs = [result for result in results if result.requires_grad]
        leaves = [self.tensors[name] for name in self.inputs if self.tensors[name].requires_grad]
        if not outputs:
            return []
        seeds = [torch.randn_like(output.detach().resolve_conj()) for output in outputs]
        gradients = list(torch.autograd.grad(outputs, leaves, seeds, allow_unused=True))
        flags = {"retain_graph": False, "create_graph": False, "allow_unused": True}
        named = {"outputs": outputs, "inputs": leaves, "grad_outputs": seeds} | flags
        self.add_step({"action": "grad"}, named, gradients)
        return [gradient for gradient in gradients if gradient is not None]

    def case(self, name: str, dtype: Any, expected: list[Any]) -> dict[str, Any]:
        finite = (real_numbers(tensor).double().nan_to_num(0, 0, 0).abs() for tensor in expected)
        largest = max([1.0, *(numbers.max().item() for numbers in finite if numbers.numel())])
        # An operand of single precision limits that of the results.
        dtypes = {self.tensors[name].dtype for name in self.inputs} & TOLERANCES.keys() | {dtype}
        tolerance = max(TOLERANCES.get(each, TOLERANCES[torch.float32]) for each in dtypes)
        return {
            "id": name,
            "inputs": self.inputs,
            "steps": self.steps,
            "expect": {next(self.names_of(tensor)): describe(tensor) for tensor in expected},
            "tol": {"rtol": tolerance, "atol": tolerance * largest},
        }

    def add_step(self, kind: dict[str, str], named: dict[str, Any], results: list[Any]) -> None:
        arguments = {key: self.encode(value) for key, value in named.items()}
        self.steps.append(kind | {"args": arguments, "out": [self.add(result) for result in results]})

    def add(self, tensor: Any) -> str:
        name = f"t{len(self.tensors)}"
        self.tensors[name] = tensor
        return name

    def names_of(self, tensor: Any) -> Iterator[str]:
        """The latest first, since an op may return its own argument."""
        return (name for name, known in reversed(self.tensors.items()) if known is tensor)

    def encode(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            name = next(self.names_of(value), None)
            if name is None:
                name = self.add(value)
                self.inputs[name] = describe(value) | {"requires_grad": value.requires_grad}
            return "$" + name
        if isinstance(value, list | tuple):
            return list(map(self.encode, value))
        return str(value).removeprefix("torch.") if isinstance(value, torch.dtype) else encode_number(value)
