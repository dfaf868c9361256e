"""Exported models pass ONNX's checker, and ONNX Runtime gives Eagre's outputs at several sizes of batch."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from models import load_resnet18
from modules import NAMES, Tensors, tensors_in
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from session import Session

TOLERANCE = 1e-4
BATCHES = (1, 7)
SEQUENCE_FIRST = re.compile(
    r"(RNN|GRU|LSTM|MultiheadAttention|Transformer\w*)\((?!.*(batch_first|True, True))"
)
# The layers that cannot be exported, each with a part of its error.
REFUSED = {
    r"^Embedding\(.*max_norm|^EmbeddingBag\(7, 3, 1.5": "changes 'weight' in place",
    r"^EmbeddingBag.*'max'": "embedding_bag_peaks",
    r"grid_sample.*, 5, 3\)": "two dimensions",
}
# The cases whose inputs have no batch, or none of one size.
UNBATCHED = re.compile(
    r"randn\(6\)$|^Conv2d.*randn\(4, 9, 8\)|^GRUCell|^LSTM\(4, 6\)|^Multi.*randn\(5, 8\)$|kdim"
    r"|^Bilinear.*False|^Parameter|^EmbeddingBag.*tensor|affine_grid|^InstanceNorm1d"
)


def runtime_for(path: Path) -> Any:
    # Only this part needs these packages.
    import onnx
    import onnxruntime

    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options)


def weights_in(path: Path) -> set[str]:
    import onnx

    return {weight.name for weight in onnx.load(path).graph.initializer}


def run(runtime: Any, *inputs: torch.Tensor) -> list[torch.Tensor]:
    feeds = {port.name: value.numpy() for port, value in zip(runtime.get_inputs(), inputs, strict=True)}
    return [torch.from_numpy(output) for output in runtime.run(None, feeds)]


def question_for(twin: str, inputs: str, title: str) -> Tensors:
    example = tensors_in(eval(inputs, NAMES))
    batches = [example]
    dims = [-1] * len(example)
    if not UNBATCHED.search(title):
        dims = [int(bool(SEQUENCE_FIRST.match(twin)) and value.dim() == 3) for value in example]
        draws = zip(*(tensors_in(eval(inputs, NAMES)) for _ in range(max(BATCHES))), strict=True)
        joined = [torch.cat(parts, dim) for parts, dim in zip(draws, dims, strict=True)]
        batches += [
            [value.narrow(dim, 0, size) for value, dim in zip(joined, dims, strict=True)] for size in BATCHES
        ]
    return {"batch_dims": torch.tensor(dims)} | {
        f"input.{batch}.{number}": value.contiguous().clone()
        for batch, values in enumerate(batches)
        for number, value in enumerate(values)
    }


def numbered(tensors: Tensors, prefix: str) -> list[torch.Tensor]:
    return [tensors[f"{prefix}{i}"] for i in range(sum(key.startswith(prefix) for key in tensors))]


def faults(answer: Path, question: Tensors) -> Iterator[str]:
    expected, model = load_file(answer), answer.with_suffix(".onnx")
    parameters = {key.removeprefix("parameter.") for key in expected if key.startswith("parameter.")}
    if missing := parameters - weights_in(model):
        yield f"the file lacks {sorted(missing)}"
    runtime = runtime_for(model)
    for batch in range(1 + len(BATCHES)):
        if inputs := numbered(question, f"input.{batch}."):
            outputs = zip(run(runtime, *inputs), numbered(expected, f"output.{batch}."), strict=True)
            for number, (actual, wanted) in enumerate(outputs):
                try:
                    torch.testing.assert_close(actual, wanted, rtol=TOLERANCE, atol=TOLERANCE)
                except AssertionError as difference:
                    yield f"output {number} of {list(inputs[0].shape)}: {' '.join(str(difference).split())}"


def check_layers(session: Session) -> None:
    questions, answers = session.folder("onnx-questions"), session.folder("onnx-answers")
    asked = []
    for number, line in enumerate(session.run("eagre-onnx-check", "list").splitlines()):
        twin, inputs, call = line.split("\t")
        # Losses, distributions, optimisers and transforms of images are no part of inference.
        if "Loss" in twin or (twin == "Identity()" and not call.startswith(("functional.", "module("))):
            continue
        title = f"{call if twin in ('', 'Identity()') else twin} on {inputs}"
        question = question_for(twin, inputs, title)
        save_file(question, questions / f"{number}.safetensors")
        asked.append((answers / f"{number}.safetensors", title, question))
    session.run("eagre-onnx-check", "export", questions, answers)

    refused = free = 0
    for answer, title, question in asked:
        with safe_open(answer, "pt") as file:
            error = (file.metadata() or {}).get("error")
        if reason := next((part for pattern, part in REFUSED.items() if re.search(pattern, title)), None):
            session.expect(reason in (error or ""), f"{title}: expected the error '{reason}', got '{error}'")
            refused += 1
            continue
        try:
            found = [error] if error else list(faults(answer, question))
        except Exception as failure:  # The checker and the runtime have no common class of errors.
            found = [str(failure)]
        session.expect(not found, "\n  ".join([title, *found]))
        free += "input.1.0" in question
    print(
        f"onnx: {len(asked) - refused} cases, {free} of them at three sizes of batch; {refused} are refused"
    )


def expect_logits(session: Session, path: Path, inputs: torch.Tensor, twin: Any) -> None:
    runtime = runtime_for(path)
    for batch in (inputs[:1], inputs):
        with torch.no_grad():
            is_close = torch.allclose(run(runtime, batch)[0], twin(batch), rtol=TOLERANCE, atol=TOLERANCE)
        session.expect(is_close, f"{path.name} gives other logits than PyTorch for a batch of {len(batch)}")


def check_fashion_mnist(session: Session) -> None:
    def read(name: str, header: int) -> torch.Tensor:
        folder = Path(__file__).parents[2] / "samples" / "data" / "fashion-mnist"
        return torch.tensor(np.frombuffer(gzip.decompress((folder / name).read_bytes())[header:], np.uint8))

    path = session.scratch / "fashion_mnist.onnx"
    printed = session.run("fashion_mnist", "--epochs", 1, "--onnx", path).splitlines()[-1]
    images = (read("t10k-images-idx3-ubyte.gz", 16).view(-1, 1, 28, 28) / 255 - 0.286) / 0.353
    is_right = run(runtime_for(path), images)[0].argmax(1) == read("t10k-labels-idx1-ubyte.gz", 8)
    score = f"test accuracy: {100 * is_right.double().mean():.1f}%"
    session.expect(score == printed, f"fashion_mnist has a {printed}, and its file a {score}")


def check_ppo_cartpole(session: Session) -> None:
    import onnx

    path = session.scratch / "ppo_cartpole.onnx"
    session.run("ppo_cartpole", "--rounds", 2, "--onnx", path)
    nn = torch.nn
    actor = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 2))
    weights = onnx.load(path).graph.initializer
    actor.load_state_dict(
        {w.name.removeprefix("actor."): torch.tensor(onnx.numpy_helper.to_array(w)) for w in weights}
    )
    expect_logits(session, path, torch.randn(5, 4), actor)


def check_finetune_resnet18(session: Session) -> None:
    start, tuned = session.folder("onnx-resnet18"), session.folder("onnx-tuned")
    for label in ("a", "b"):
        for number in range(3):
            pixels = torch.randint(256, (40, 40, 3), dtype=torch.uint8).numpy()
            Image.fromarray(pixels).save(session.folder(f"onnx-images/{label}") / f"{number}.png")
    session.run("eagre-onnx-check", "resnet18", start / "model.safetensors")
    path = session.scratch / "finetune_resnet18.onnx"
    options = {
        "--weights": start,
        "--data": session.folder("onnx-images"),
        "--save": tuned / "model.safetensors",
    }
    words = [word for option in options.items() for word in option]
    session.run("finetune_resnet18", *words, "--epochs", 1, "--size", 64, "--onnx", path)
    expect_logits(
        session, path, torch.randn(3, 3, 64, 64), load_resnet18(tuned / "model.safetensors", classes=2).eval()
    )


def check_onnx(session: Session) -> None:
    check_layers(session)
    check_fashion_mnist(session)
    check_ppo_cartpole(session)
    check_finetune_resnet18(session)
    print("onnx: the files of three samples")
