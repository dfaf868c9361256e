"""ResNet-18 and DistilGPT2, against timm's and transformers'."""

import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from published import published, quiet_transformers
from safetensors.torch import load_file, save_file
from session import Session
from torch.nn.functional import cross_entropy

Tensors = dict[str, torch.Tensor]

TOLERANCE = 1e-3
TIMED_THREADS, WARM_UP_STEPS, TIMED_STEPS = 2, 2, 3


def load_resnet18(weights: Path, classes: int = 1000) -> torch.nn.Module:
    import timm

    model = timm.create_model("resnet18", num_classes=classes)
    model.load_state_dict(load_file(weights))
    return model


def load_gpt2(folder: Path, dropout: float = 0) -> torch.nn.Module:
    model, report = quiet_transformers().GPT2LMHeadModel.from_pretrained(
        folder,
        attn_pdrop=dropout,
        embd_pdrop=dropout,
        resid_pdrop=dropout,
        use_cache=False,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise KeyError(f"{folder} lacks {report['missing_keys']}")
    return model


def next_token_loss(model: torch.nn.Module, ids: torch.Tensor) -> torch.Tensor:
    return cross_entropy(model(ids[:, :-1]).logits.flatten(0, 1), ids[:, 1:].flatten())


@dataclass(frozen=True)
class Run:
    """Logits in evaluation mode, and then steps of AdamW on random batches."""

    name: str
    batch_size: int
    size: int  # The side of an image, or the tokens in a passage.
    steps: int
    dropout: float = 0
    lr: float = 5e-5

    def question(self) -> Tensors:
        batches = (self.steps, self.batch_size)
        if self.name == "gpt2":
            inputs = torch.randint(50257, (*batches, self.size + 1))
        else:
            inputs = torch.randn(*batches, 3, self.size, self.size)
        return {
            "inputs": inputs,
            "probe": inputs[0, :2].clone(),
            "labels": torch.randint(1000, batches),
            "lr": torch.tensor(self.lr, dtype=torch.float64),
            "dropout": torch.tensor(self.dropout, dtype=torch.float64),
        }

    def in_pytorch(self, folder: Path, question: Tensors) -> Tensors:
        is_gpt2 = self.name == "gpt2"
        model = load_gpt2(folder, self.dropout) if is_gpt2 else load_resnet18(folder / "model.safetensors")
        with torch.no_grad():
            output = model.eval()(question["probe"])
        optimizer = torch.optim.AdamW(model.train().parameters(), lr=self.lr, fused=True)
        losses, seconds = [], []
        for inputs, labels in zip(question["inputs"], question["labels"], strict=True):
            start = time.perf_counter()
            optimizer.zero_grad()
            loss = next_token_loss(model, inputs) if is_gpt2 else cross_entropy(model(inputs), labels)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
            seconds.append(time.perf_counter() - start)
        logits = output.logits if is_gpt2 else output
        return {"logits": logits, "losses": torch.tensor(losses), "seconds": torch.tensor(seconds)}

    def on_both_sides(self, session: Session, **environment: str) -> tuple[Tensors, Tensors]:
        folder, question = published(session, self.name), self.question()
        save_file(question, session.scratch / "question")
        session.ask(
            self.name, folder, session.scratch / "question", session.scratch / "answer", **environment
        )
        return load_file(session.scratch / "answer"), self.in_pytorch(folder, question)


def check_models(session: Session) -> None:
    for run in (Run("resnet18", 4, 224, steps=3), Run("gpt2", 2, 32, steps=3)):
        ours, theirs = run.on_both_sides(session)
        for key in ("logits", "losses"):
            difference = (ours[key] - theirs[key]).abs().max().item()
            line = f"{run.name}: the {key} differ by at most {difference:.1e}"
            print(line)
            session.expect(ours[key].shape == theirs[key].shape and difference <= TOLERANCE, line)


def time_models(session: Session) -> None:
    torch.set_num_threads(TIMED_THREADS)
    steps = WARM_UP_STEPS + TIMED_STEPS
    for run in (Run("resnet18", 16, 224, steps), Run("gpt2", 4, 128, steps, dropout=0.1)):
        sides = run.on_both_sides(session, EAGRE_NUM_THREADS=str(TIMED_THREADS))
        ours, theirs = (side["seconds"][WARM_UP_STEPS:].median().item() for side in sides)
        print(
            f"{run.name}, {run.batch_size} inputs of size {run.size}, {TIMED_THREADS} threads: "
            f"Eagre {ours:.2f} s a step, PyTorch {theirs:.2f} s ({theirs / ours:.2f}x)",
            flush=True,
        )


def check_resnet18_sample(session: Session) -> None:
    """The sample tells horizontal stripes from vertical ones, and so does timm with the saved weights."""
    random, side = np.random.default_rng(0), 64

    def stripes(label: int) -> np.ndarray:
        wave = np.sin(np.arange(side) * random.uniform(0.3, 0.9) + random.uniform(0, 6))
        image = 128 + 80 * wave[:, None, None] + random.uniform(-40, 40, (side, side, 3))
        return image.swapaxes(0, label).astype("uint8")

    for label, name in enumerate(("across", "down")):
        for number in range(20):
            file = f"{number}.{'png' if number % 2 else 'JPG'}"
            Image.fromarray(stripes(label)).save(session.folder(f"images/{name}") / file)
    saved = session.scratch / "resnet18.safetensors"
    paths = ("--weights", published(session, "resnet18"), "--data", session.folder("images"), "--save", saved)
    options = ("--size", side, "--epochs", 8, "--lr", 2e-3)  # At the usual rate, 16 steps are too few.
    last_line = session.run("finetune_resnet18", *paths, *options).splitlines()[-1]
    print(f"finetune_resnet18: {last_line}")
    session.expect(last_line == "held-out accuracy: 100.0%", last_line)

    labels = torch.arange(16) % 2
    pixels = torch.from_numpy(np.stack([stripes(label) for label in labels.tolist()])) / 255
    images = (pixels - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    guesses = load_resnet18(saved, classes=2).eval()(images.permute(0, 3, 1, 2)).argmax(1)
    session.expect(guesses.equal(labels), f"with the saved weights, timm guesses {guesses.tolist()}")


def check_gpt2_sample(session: Session) -> None:
    """The sample learns a repeated phrase, and transformers finds the same loss with the saved weights."""
    context, original, tuned = 16, published(session, "gpt2"), session.folder("tuned")
    text = "Tidal bores 🌊 upriver, naïve quartz jumps\n" * 8
    (session.scratch / "phrase.txt").write_text(text)
    ids = torch.tensor(quiet_transformers().AutoTokenizer.from_pretrained(original).encode(text))
    paths = (
        "--weights",
        original,
        "--data",
        session.scratch / "phrase.txt",
        "--save",
        tuned / "model.safetensors",
    )
    output = session.run("finetune_gpt2", *paths, "--context", context, "--batch-size", 2, "--steps", 4)
    last_line = output.splitlines()[-1]
    print(f"finetune_gpt2: {last_line}")
    after, before = map(float, re.findall(r"\d+\.\d+", last_line))
    session.expect(after < before - 1, last_line)

    shutil.copy(original / "config.json", tuned)
    loss = next_token_loss(load_gpt2(tuned), ids[None, -context - 1 :]).item()
    session.expect(
        abs(loss - after) <= TOLERANCE, f"with the saved weights, transformers finds a loss of {loss}"
    )


def check_samples(session: Session) -> None:
    check_resnet18_sample(session)
    check_gpt2_sample(session)
