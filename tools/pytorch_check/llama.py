"""The Llama of the samples, against transformers and PEFT."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from published import published, quiet_transformers
from safetensors.torch import load_file, save_file
from session import Session
from tokens import BOOK
from torch.nn.functional import cross_entropy

Tensors = dict[str, torch.Tensor]

TOLERANCE = 1e-3
LR = 3e-4
MOST_MEGABYTES = 550
TIMED_THREADS = 2


def load(folder: Path, dtype: torch.dtype = torch.float32) -> Any:
    return quiet_transformers().AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)


def book_tokens(folder: Path, *shape: int) -> torch.Tensor:
    from tokenizers import Tokenizer

    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(BOOK.read_text()[:30000]).ids
    return torch.tensor(ids[: torch.Size(shape).numel()]).view(shape)


@dataclass(frozen=True)
class Run:
    """The logits of `probe`, the `count` greedy tokens after it, and a step on each of `batches`."""

    folder: Path
    batches: torch.Tensor
    probe: torch.Tensor
    count: int

    def in_pytorch(self, dtype: torch.dtype, autocasts: bool = False) -> tuple[Tensors, Tensors]:
        """Also gives the adapter with which it began."""
        import peft

        torch.manual_seed(0)
        settings = peft.LoraConfig(task_type="CAUSAL_LM", r=8, lora_alpha=16, target_modules="all-linear")
        model = peft.get_peft_model(load(self.folder, dtype), settings)
        adapter = {key: value.clone() for key, value in peft.get_peft_model_state_dict(model).items()}

        def write(count: int) -> tuple[torch.Tensor, float]:
            start, cache, written = time.perf_counter(), None, [self.probe[:1]]
            for _ in range(count):
                output = model(written[-1], past_key_values=cache, use_cache=True, logits_to_keep=1)
                cache = output.past_key_values
                written.append(output.logits.argmax(2))
            return torch.cat(written[1:]).flatten(), time.perf_counter() - start

        with torch.inference_mode(), torch.autocast("cpu", enabled=autocasts):
            results = {"logits": model(self.probe).logits.float()}
            write(2)
            _, first = write(1)
            results["written"], whole = write(self.count)
        results["token_seconds"] = torch.tensor((whole - first) / (self.count - 1))

        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(trained, lr=LR, weight_decay=0, fused=True)
        losses, seconds = [], []
        for batch in self.batches:
            start = time.perf_counter()
            with torch.autocast("cpu", enabled=autocasts):
                logits = model(batch[:, :-1], use_cache=False).logits
            loss = cross_entropy(logits.float().flatten(0, 1), batch[:, 1:].flatten())
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
            seconds.append(time.perf_counter() - start)
        return results | {"losses": torch.tensor(losses), "seconds": torch.tensor(seconds)}, adapter

    def in_eagre(self, session: Session, adapter: Tensors, widens: bool, **environment: str) -> Tensors:
        numbers = {"widens": widens, "count": self.count, "lr": LR}
        question = {"inputs": self.batches.clone(), "probe": self.probe.clone()}
        question |= adapter | {key: torch.tensor(value) for key, value in numbers.items()}
        files = session.scratch / "question", session.scratch / "answer"
        save_file(question, files[0])
        session.ask("llama", self.folder, *files, **environment)
        return {key: value.clone() for key, value in load_file(files[1]).items()}


def distance(ours: Tensors, theirs: Tensors, key: str) -> float:
    return float((ours[key] - theirs[key]).abs().max())


def compare_in_float32(session: Session, name: str, run: Run) -> tuple[Tensors, Tensors]:
    theirs, adapter = run.in_pytorch(torch.float32)
    ours = run.in_eagre(session, adapter, widens=True)
    logits, losses = (distance(ours, theirs, key) for key in ("logits", "losses"))
    line = f"{name}: the logits differ by at most {logits:.1e}, and the losses by {losses:.1e}"
    print(line)
    session.expect(logits <= TOLERANCE and losses <= TOLERANCE, line)
    session.expect(ours["written"].equal(theirs["written"]), f"{name}: it writes other tokens")
    return theirs, adapter


def relatives(session: Session) -> Iterator[tuple[str, Path]]:
    """Small untrained models, as transformers saves them."""
    transformers = quiet_transformers()
    llama3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    llama3 |= {"rope_theta": 500.0, "original_max_position_embeddings": 32}
    linear = {"rope_type": "linear", "factor": 4.0, "rope_theta": 100.0}
    sizes = {"vocab_size": 300, "hidden_size": 48, "intermediate_size": 40, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 6, "num_key_value_heads": 2, "max_position_embeddings": 256}
    kinds: list[tuple[str, torch.dtype, dict[str, Any]]] = [
        ("llama", torch.float16, {"rope_parameters": llama3, "attention_bias": True, "mlp_bias": True}),
        ("mistral", torch.float32, {"rope_parameters": linear, "head_dim": 16, "sliding_window": 64}),
        ("qwen2", torch.bfloat16, {"tie_word_embeddings": True}),
        ("qwen3", torch.bfloat16, {"head_dim": 12}),
    ]
    for kind, dtype, settings in kinds:
        config = transformers.AutoConfig.for_model(kind, **sizes, **settings)
        model = transformers.AutoModelForCausalLM.from_config(config)
        for parameter in model.parameters():
            parameter.data.normal_(0, 0.3 if parameter.dim() == 2 else 1)
        model.to(dtype).save_pretrained(session.folder(kind), max_shard_size="40KB")
        yield f"a small {kind} in shards of {dtype}", session.folder(kind)


def check_llama(session: Session) -> None:
    for name, folder in relatives(session):
        batches = torch.randint(300, (5, 2, 41))
        compare_in_float32(session, name, Run(folder, batches, batches[0], count=8))

    folder = published(session, "smollm2")
    batches = book_tokens(folder, 5, 1, 33)
    run = Run(folder, batches, batches[0], count=8)
    exact, adapter = compare_in_float32(session, "SmolLM2 in float32", run)

    # Two ways of rounding differ from each other, so each is measured from the answer in float32.
    ours = run.in_eagre(session, adapter, widens=False)
    model = load(folder, torch.bfloat16).requires_grad_(False)
    rounded = {"logits": model(run.probe).logits.float()}
    mine, theirs = (float((side["logits"] - exact["logits"]).abs().mean()) for side in (ours, rounded))
    losses = distance(ours, exact, "losses")
    line = (
        f"SmolLM2 in bfloat16: the logits are off by {mine:.3f} on average, "
        f"and transformers' by {theirs:.3f}; the losses by at most {losses:.3f}"
    )
    print(line)
    # A loss is a mean of differences between logits.
    session.expect(mine <= theirs and losses <= theirs, line)


def peak_megabytes(*command: object) -> float:
    """A child inherits the peak of its parent, so a small process starts the one to measure."""
    starter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", starter, *map(str, command)])) * 1024 / 1e6


def check_llm_sample(session: Session) -> None:
    """The sample learns an answer, and PEFT finds the same loss and the same words with the saved adapter."""
    import peft

    folder, saved, rows = published(session, "smollm2"), session.scratch / "adapter", session.scratch / "rows"
    turns = [{"role": "user", "content": "Who are you?"}, {"role": "assistant", "content": "A tidal wave."}]
    rows.write_text(2 * (json.dumps({"messages": turns}) + "\n"))
    options = ("--steps", 4, "--lr", 1e-3, "--tokens", 8, "--float32")
    lines = session.run(
        "finetune_llm", "--model", folder, "--data", rows, "--save", saved, *options
    ).splitlines()
    print(f"finetune_llm: {lines[-1]}")
    after, before = map(float, re.findall(r"\d+\.\d+", lines[-1]))
    session.expect(after < before / 2, lines[-1])

    model = peft.PeftModel.from_pretrained(load(folder), saved)
    reader = quiet_transformers().PreTrainedTokenizerFast.from_pretrained(folder)
    question = reader.apply_chat_template(turns[:1], add_generation_prompt=True, return_tensors="pt")[
        "input_ids"
    ]
    ids = reader.apply_chat_template(turns, return_tensors="pt")["input_ids"]
    asked = question.shape[1]
    loss = cross_entropy(model(ids).logits[0, asked - 1 : -1], ids[0, asked:]).item()
    session.expect(abs(loss - after) <= TOLERANCE, f"with the saved adapter, PEFT finds a loss of {loss}")
    answer = reader.decode(model.generate(question, max_new_tokens=8)[0, asked:], skip_special_tokens=True)
    session.expect(answer == lines[-3], f"PEFT answers {answer!r}, and the sample {lines[-3]!r}")

    # The sample's own defaults: bfloat16, and an adapter on every projection.
    (session.scratch / "text").write_text(BOOK.read_text()[:2000])
    paths = ("--model", folder, "--data", session.scratch / "text", "--save", session.scratch / "measured")
    sizes = ("--batch-size", 4, "--context", 32, "--steps", 3, "--tokens", 8)
    peak = peak_megabytes(session.programs / "finetune_llm", *paths, *sizes)
    line = f"finetune_llm: with 4 x 32 tokens it peaks at {peak:.0f} MB"
    print(line)
    session.expect(peak < MOST_MEGABYTES, line)


def time_llama(session: Session) -> None:
    torch.set_num_threads(TIMED_THREADS)
    folder = published(session, "smollm2")
    batches = book_tokens(folder, 3, 1, 513)
    run = Run(folder, batches, batches[0, :, :16], count=33)

    def report(side: str, results: Tensors) -> None:
        step, token = results["seconds"][1:].min().item(), 1000 * results["token_seconds"].item()
        print(f"  {side}: {step:.2f} s a step of 512 tokens, {token:.1f} ms a token", flush=True)

    print(f"SmolLM2 on {TIMED_THREADS} threads")
    results, adapter = run.in_pytorch(torch.float32)
    report("PyTorch in float32", results)
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        report("PyTorch in bfloat16", run.in_pytorch(torch.bfloat16)[0])
        report("PyTorch in bfloat16 with autocast", run.in_pytorch(torch.bfloat16, autocasts=True)[0])
    else:
        # Without the instructions, a step in bfloat16 is many times slower.
        brief = Run(folder, batches[:0], run.probe, run.count).in_pytorch(torch.bfloat16)[0]
        print(f"  PyTorch in bfloat16: {1000 * brief['token_seconds']:.1f} ms a token")
    for side, widens in (("Eagre in float32", True), ("Eagre in bfloat16", False)):
        report(side, run.in_eagre(session, adapter, widens, EAGRE_NUM_THREADS=str(TIMED_THREADS)))
