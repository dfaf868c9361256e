"""Getting the published models, and the packages that run them."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from session import Session

TEXT_FILES = ["tokenizer.json", "tokenizer_config.json"]
PUBLISHED = {
    "resnet18": ("timm/resnet18.a1_in1k", []),
    "gpt2": ("distilbert/distilgpt2", TEXT_FILES),
    "smollm2": ("HuggingFaceTB/SmolLM2-135M-Instruct", TEXT_FILES),
}


def published(session: Session, name: str) -> Path:
    repository, more_files = PUBLISHED[name]
    folder: Path = session.models / repository.split("/")[1]
    files = ["config.json", "model.safetensors", *more_files]
    if not all((folder / file).exists() for file in files):
        from huggingface_hub import snapshot_download

        snapshot_download(repository, allow_patterns=files, local_dir=folder)
    return folder


def leave_out_torchvision_operators() -> None:
    """PyPI's torchvision, which timm and transformers import, has operators that load only into a CUDA
    build of PyTorch. Nothing here calls one, and only the modules that register their rules need them."""
    for name in ("torchvision._meta_registrations", "torchvision._autograd_registrations"):
        sys.modules[name] = ModuleType(name)


def quiet_transformers() -> Any:
    """It takes seconds to import, so only the parts that need it do."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
