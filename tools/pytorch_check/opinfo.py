"""Ops give PyTorch's values and gradients on PyTorch's own OpInfo samples, eagerly and under jit.

An op joins with an entry in OPS, and a binding in tools/conformance with PyTorch's names for its arguments.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from recording import Recording, python_function
from session import Session

REAL = (torch.float64, torch.float32)
COMPLEX = (torch.complex128, torch.complex64)
INTEGER = (torch.int64,)
# A larger sample takes long to write as text, and tries no other option.
MOST_ELEMENTS = 20_000

# The positional and the named arguments of a call.
Sample = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass(frozen=True)
class Op:
    # Below `torch`, such as "linalg.pinv".
    path: str
    dtypes: tuple[Any, ...] = REAL
    # For an op without an OpInfo: its samples of a dtype.
    samples: Callable[[Any], Iterable[Sample]] | None = None
    # For an op whose arguments neither Python nor ATen names as its binding does: a function that does.
    function: Callable[..., Any] | None = None
    # For results that are not unique: makes some that are.
    invariants: Callable[[Recording, list[Any]], list[Any]] | None = None
    # Those of the results that have a gradient, where PyTorch also records one for a sign or an empty result.
    differentiated: Callable[[list[Any]], list[Any]] = list
    # Leaves out the samples whose result PyTorch leaves open, or that use what docs/ops.md says Eagre lacks.
    differs: Callable[..., bool] | None = None


def each(paths: str, dtypes: tuple[Any, ...] = REAL, **options: Any) -> list[Op]:
    return [Op(path, dtypes, **options) for path in paths.split()]


def unique_dim_samples(dtype: Any) -> Iterator[Sample]:
    for shape, dim in (((9,), 0), ((12, 2), 0), ((2, 12), -1), ((2, 9, 1), 1), ((0, 3), 0)):
        yield (torch.randint(2, shape).to(dtype), dim, True, True, True), {}


def window_samples(dtype: Any) -> Iterator[Sample]:
    return (
        ((length, periodic), {"dtype": dtype}) for length in (0, 1, 2, 9, 16) for periodic in (False, True)
    )


def frequency_samples(dtype: Any) -> Iterator[Sample]:
    return (((length, step), {"dtype": dtype}) for length in (1, 6, 7) for step in (1.0, 0.3))


def tolerances_as_numbers(op: Any) -> Callable[..., Any]:
    def function(self: Any, atol: Any = None, rtol: Any = None, hermitian: bool = False) -> Any:
        return op(self, atol=atol, rtol=rtol, hermitian=hermitian)

    return function


def has_tensor_tolerance(*_: Any, **options: Any) -> bool:
    return any(map(torch.is_tensor, options.values()))


def has_long_lanes(a: Any, *_: Any) -> bool:
    """PyTorch's mode sorts those unstably, and so names any of the equal elements."""
    return max(a.shape, default=0) > 1000


def split(self: Any, tensor_indices_or_sections: Any, dim: int = 0) -> Any:
    return torch.tensor_split(self, tensor_indices_or_sections, dim)


def is_split_by_tensor(_: Any, cuts: Any, *__: Any) -> bool:
    return bool(torch.is_tensor(cuts))


def svd(A: Any, full_matrices: bool = True) -> Any:
    return torch.linalg.svd(A, full_matrices)


def svdvals(A: Any) -> Any:
    return torch.linalg.svdvals(A)


def consecutive(self: Any, return_inverse: bool = False, return_counts: bool = False, dim: Any = None) -> Any:
    return torch.ops.aten.unique_consecutive(self.detach(), return_inverse, return_counts, dim)


def magnitudes(recording: Recording, results: list[Any]) -> list[Any]:
    return [recording.call("abs", result)[0] for result in results]


def of_singular_vectors(recording: Recording, results: list[Any]) -> list[Any]:
    """The further vectors of complete factors are arbitrary."""
    u, values, vh = results
    return [values, *magnitudes(recording, [u, vh])] if u.shape[-1] == vh.shape[-2] else [values]


def of_eigenvalues(recording: Recording, results: list[Any]) -> list[Any]:
    """The trace of a function of the matrix, and with the vectors that function itself."""
    [values] = recording.call("sin", recording.call("mul", results[0], 0.1)[0])
    if len(results) == 1:
        return [*recording.call("sum", values, [-1], False)]
    [scaled] = recording.call("mul", results[1], *recording.call("unsqueeze", values, -2))
    [lengths] = recording.call(
        "sum", *recording.call("square", *magnitudes(recording, results[1:])), [-2], False
    )
    return [lengths, *recording.call("matmul", scaled, *recording.call("linalg.inv", results[1]))]


def unfold_samples(dtype: Any) -> Iterator[Sample]:
    for args, _ in samples_of(Op("nn.functional.unfold"), dtype):
        yield args + (1, 0, 1)[len(args) - 2 :], {}


def fold_samples(dtype: Any) -> Iterator[Sample]:
    for (images, *options), _ in unfold_samples(dtype):
        columns = torch.nn.functional.unfold(images.detach(), *options)
        yield (torch.randn_like(columns, requires_grad=True), images.shape[-2:], *options), {}


def bag_samples(dtype: Any) -> Iterator[Sample]:
    for (weight, indices), options in samples_of(Op("nn.functional.embedding_bag"), dtype):
        yield (indices, weight), options


def ctc_samples(dtype: Any) -> Iterator[Sample]:
    """PyTorch's gradient is right only behind a `log_softmax`, where the part `modules` compares it."""
    for (log_probs, *rest), options in samples_of(Op("nn.functional.ctc_loss"), dtype):
        yield (log_probs.detach(), *rest), options


def functional(names: str, **options: Any) -> list[Op]:
    return [Op(f"nn.functional.{name}", **options) for name in names.split()]


FOURIER = [f"fft.{name}{rank}" for name in ("fft", "ifft", "irfft", "hfft") for rank in ("", "2", "n")]
REAL_FOURIER = [f"fft.{name}{rank}" for name in ("rfft", "ihfft") for rank in ("", "2", "n")]
WINDOWS = "hann_window hamming_window blackman_window bartlett_window kaiser_window"

OPS = [
    *functional("grid_sample bilinear pairwise_distance poisson_nll_loss gaussian_nll_loss"),
    *functional("margin_ranking_loss hinge_embedding_loss soft_margin_loss cosine_embedding_loss"),
    *functional("multi_margin_loss multilabel_margin_loss multilabel_soft_margin_loss triplet_margin_loss"),
    *functional("embedding_bag", samples=bag_samples),
    *functional("ctc_loss", samples=ctc_samples),
    Op("im2col", samples=unfold_samples),
    Op("col2im", samples=fold_samples),
    *each("add sub mul neg reciprocal exp log sqrt sin cos tanh square eq isnan isfinite", COMPLEX),
    *each("lerp addcmul addcdiv", COMPLEX),
    *each("real imag conj abs angle sgn view_as_real", COMPLEX),
    *each("matmul bmm mv dot vdot outer addmm baddbmm kron trace cumsum flip gather index_select", COMPLEX),
    *each("complex polar view_as_complex angle"),
    *each(" ".join(FOURIER), REAL + COMPLEX),
    *each(" ".join(REAL_FOURIER), REAL + INTEGER),
    *each("fft.fftshift fft.ifftshift stft", REAL + COMPLEX),
    Op("istft", COMPLEX),
    *each("fft.fftfreq fft.rfftfreq", samples=frequency_samples),
    *each(WINDOWS, samples=window_samples),
    *each("quantile nanquantile histc special.ndtr i0 special.i1 polygamma"),
    *each("cov corrcoef trapezoid cumulative_trapezoid rot90", REAL + COMPLEX + INTEGER),
    Op("tensor_split", REAL + COMPLEX + INTEGER, differs=is_split_by_tensor),
    Op("tensor_split", function=split, differs=lambda *args: not is_split_by_tensor(*args)),
    Op("mode", REAL + INTEGER, differs=has_long_lanes),
    *each("bucketize isin", REAL + INTEGER),
    *each("tril_indices triu_indices", INTEGER),
    *each("bitwise_left_shift bitwise_right_shift", (torch.int64, torch.int32, torch.uint8)),
    Op("unique_consecutive", REAL + INTEGER, function=consecutive),
    Op("unique_dim", REAL + INTEGER, samples=unique_dim_samples),
    *each("linalg.solve linalg.inv matrix_exp linalg.matrix_power", REAL + COMPLEX),
    *each("linalg.lu linalg.lu_factor linalg.lu_solve logdet linalg.det"),
    Op("linalg.slogdet", differentiated=lambda results: results[1:]),
    Op("linalg.lstsq", differentiated=lambda results: results[: 2 if results[1].numel() else 1]),
    *each("linalg.cholesky linalg.solve_triangular cholesky_solve linalg.eigvalsh"),
    Op("linalg.svdvals", function=svdvals),
    *each("linalg.qr linalg.eigh", invariants=magnitudes),
    Op("linalg.svd", function=svd, invariants=of_singular_vectors),
    *each("linalg.eig linalg.eigvals", invariants=of_eigenvalues),
    Op("linalg.pinv", function=tolerances_as_numbers(torch.linalg.pinv), differs=has_tensor_tolerance),
    Op(
        "linalg.matrix_rank",
        function=tolerances_as_numbers(torch.linalg.matrix_rank),
        differs=has_tensor_tolerance,
    ),
]


def samples_of(op: Op, dtype: Any) -> Iterator[Sample]:
    if op.samples is not None:
        yield from op.samples(dtype)
        return
    # It takes seconds to import, and needs packages that no other part does.
    from torch.testing._internal.common_methods_invocations import op_db

    # The samples of a singular pseudo-inverse are the factors of its matrix.
    named = (info for info in op_db if info.name == op.path and info.variant_test_name != "singular")
    infos = [info for info in named if info.supports_dtype(dtype, "cpu")]
    for info in infos:
        has_gradient = info.supports_autograd and dtype in info.supported_backward_dtypes("cpu")
        for sample in info.sample_inputs("cpu", dtype, requires_grad=has_gradient):
            args = (sample.input, *sample.args)
            # PyTorch's gradient reads both triangles of a matrix that is only said to be symmetric.
            if sample.kwargs.get("hermitian"):
                args = (args[0] + args[0].mT, *args[1:])
            yield (args[::-1] if op.path == "polygamma" else args), sample.kwargs


def as_leaf(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [as_leaf(item) for item in value]
    return value.detach().requires_grad_(value.requires_grad) if torch.is_tensor(value) else value


def cases_of(op: Op) -> Iterator[dict[str, Any]]:
    for dtype in op.dtypes:
        for index, (args, kwargs) in enumerate(samples_of(op, dtype)):
            is_large = any(torch.is_tensor(value) and value.numel() > MOST_ELEMENTS for value in args)
            if is_large or (op.differs is not None and op.differs(*args, **kwargs)):
                continue
            recording = Recording()
            named = {key: as_leaf(value) for key, value in kwargs.items() if key != "device"}
            function = op.function or python_function(op.path)
            results = recording.call_as(op.path, function, tuple(as_leaf(args)), named)
            if op.invariants is not None:
                results = op.invariants(recording, results)
            name = f"{op.path}/{str(dtype).removeprefix('torch.')}/{index}"
            yield recording.case(name, dtype, results + recording.differentiate(op.differentiated(results)))


def check_ops(session: Session) -> None:
    path = session.scratch / "ops.jsonl"
    with path.open("w") as file:
        for op in OPS:
            lines = [json.dumps(case) + "\n" for case in cases_of(op)]
            session.expect(len(lines) > 0, f"{op.path} has no samples")
            file.writelines(lines)
    session.replay(path)
