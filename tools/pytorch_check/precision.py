"""Ops give PyTorch's dtypes, values and gradients in 16-bit floats and under CPU autocast."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from recording import Recording
from session import Session


@dataclass(frozen=True)
class Random:
    """Stands for a normal tensor that requires a gradient."""

    shape: tuple[int, ...]
    # Under autocast a weight is float32, where an activation may have been lowered already.
    is_weight: bool = False

    def draw(self, activations: Any, weights: Any) -> Any:
        return torch.randn(self.shape).to(weights if self.is_weight else activations).requires_grad_()


def x(*shape: int) -> Random:
    return Random(shape)


def w(*shape: int) -> Random:
    return Random(shape, is_weight=True)


ROWS = x(6, 37)
IMAGES = x(2, 6, 9, 9)
HEADS = x(2, 3, 20, 16)
CLASSES = torch.arange(6)

# An ATen op and its arguments.
CALLS: list[tuple[Any, ...]] = [
    *((name, ROWS) for name in "relu gelu silu tanh sigmoid exp erf softplus square".split()),
    *((name, ROWS, w(37)) for name in "add sub mul maximum".split()),
    *((name, ROWS, 0.3) for name in "add mul div leaky_relu".split()),
    *((name, ROWS, 1) for name in "softmax log_softmax cumsum".split()),
    *((name, ROWS, [1]) for name in "sum mean amax logsumexp".split()),
    *((name, ROWS, ROWS) for name in "mse_loss l1_loss smooth_l1_loss huber_loss".split()),
    *((name, ROWS, CLASSES) for name in "cross_entropy_loss nll_loss".split()),
    ("prod", x(5, 4), 1),
    ("cat", [ROWS, w(6, 37)]),
    ("embedding", w(9, 16), CLASSES % 3),
    ("linear", x(3, 20, 300), w(40, 300), w(40)),
    ("linear", x(1, 300), w(40, 300)),
    ("matmul", HEADS, w(16, 5)),
    ("matmul", w(7, 20), HEADS),
    ("mm", ROWS, w(37, 9)),
    ("bmm", x(3, 7, 20), w(3, 20, 5)),
    ("addmm", w(6, 9), ROWS, w(37, 9)),
    ("baddbmm", w(5), x(3, 7, 20), w(3, 20, 5)),
    ("conv2d", IMAGES, w(8, 6, 3, 3), w(8), [2, 2], [1, 1]),
    ("conv_transpose2d", IMAGES, w(6, 8, 3, 3), w(8)),
    ("scaled_dot_product_attention", HEADS, HEADS, HEADS, None, 0.0, True),
    ("layer_norm", ROWS, [37], w(37), w(37)),
    ("group_norm", IMAGES, 2, w(6), w(6)),
    ("batch_norm", IMAGES, w(6), w(6), None, None, True, 0.1, 1e-5, False),
    ("max_pool2d", IMAGES, [2, 2]),
    ("avg_pool2d", IMAGES, [3, 3]),
    ("prelu", IMAGES, w(6)),
]

# The dtypes of activations and of weights, and whether autocast is on.
MODES = {
    "bfloat16": (torch.bfloat16, torch.bfloat16, False),
    "float16": (torch.float16, torch.float16, False),
    "autocast": (torch.float32, torch.float32, True),
    "autocast-lowered": (torch.bfloat16, torch.float32, True),
}


def drawn(value: Any, activations: Any, weights: Any) -> Any:
    if isinstance(value, list):
        return [drawn(item, activations, weights) for item in value]
    return value.draw(activations, weights) if isinstance(value, Random) else value


def adapt(step: dict[str, Any], autocasts: bool) -> None:
    """From ATen's spellings to those of eagre-conformance."""
    step |= {"op": step["op"].replace("cross_entropy_loss", "cross_entropy"), "autocast": autocasts}
    for unused in ("cudnn_enable", "cudnn_enabled", "dropout_p"):
        step["args"].pop(unused, None)
    if "reduction" in step["args"]:
        step["args"]["reduction"] = ("none", "mean", "sum")[step["args"]["reduction"]]


def cases() -> Iterator[dict[str, Any]]:
    for mode, (activations, weights, autocasts) in MODES.items():
        for index, (name, *arguments) in enumerate(CALLS):
            recording = Recording()
            with torch.autocast("cpu", torch.bfloat16, enabled=autocasts):
                results = recording.call_as(name, None, tuple(drawn(arguments, activations, weights)), {})
            adapt(recording.steps[-1], autocasts)
            expected = results + recording.differentiate(results)
            yield recording.case(f"{name}/{mode}/{index}", results[0].dtype, expected)


def check_precision(session: Session) -> None:
    path = session.scratch / "precision.jsonl"
    path.write_text("".join(json.dumps(case) + "\n" for case in cases()))
    session.replay(path)
