"""PyTorch's side of scripts/check-pytorch, which describes the parts."""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import torch
from exports import check_onnx
from files import check_files
from llama import check_llama, check_llm_sample, time_llama
from models import check_models, check_samples, time_models
from modules import check_modules
from opinfo import check_ops
from precision import check_precision
from published import leave_out_torchvision_operators
from session import Session
from tokens import check_tokens

PARTS = {
    "ops": check_ops,
    "precision": check_precision,
    "modules": check_modules,
    "files": check_files,
    "models": check_models,
    "samples": check_samples,
    "tokens": check_tokens,
    "llama": check_llama,
    "llm-sample": check_llm_sample,
    "onnx": check_onnx,
    "times": time_models,
    "llm-times": time_llama,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/check-pytorch")
    parser.add_argument("programs", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("parts", nargs="+", choices=list(PARTS))
    arguments = parser.parse_args()

    # PyTorch warns of slow paths and deprecated spellings, which the cases use on purpose.
    warnings.simplefilter("ignore")
    leave_out_torchvision_operators()
    print(f"PyTorch {torch.__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(arguments.programs, arguments.models, Path(scratch))
        for part in arguments.parts:
            torch.manual_seed(0)
            PARTS[part](session)
    print(f"{session.passed} passed, {session.failed} failed")
    return 1 if session.failed else 0


if __name__ == "__main__":
    sys.exit(main())
