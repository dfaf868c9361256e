"""What the safetensors, numpy and Pillow packages write, Eagre reads and writes back, and they read again."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from session import Session

SHAPES = ((), (0, 3), (5,), (2, 3, 4))
KEPT = ("bool", "uint8", "int32", "int64", "float16", "float32", "float64")
WIDENED = {"int8": "int32", "int16": "int32", "uint16": "int32", "uint32": "int64", "uint64": "int64"}


def through_eagre(session: Session, path: Path, suffix: str | None = None) -> Path:
    copy = path.with_name("copy" + (suffix or path.suffix))
    session.ask("copy", path, copy)
    return copy


def sample_arrays() -> dict[str, Any]:
    random = np.random.default_rng(0)
    arrays = {}
    for dtype in (*KEPT, *WIDENED):
        lowest = 0 if dtype.startswith("u") else -100
        for shape in SHAPES:
            values = random.integers(2, size=shape) if dtype == "bool" else random.uniform(lowest, 100, shape)
            arrays[f"{dtype} {shape}"] = np.asarray(values).astype(dtype)
    return arrays | {"special é😀": np.array([np.nan, np.inf, -np.inf, -0.0, 1e-45], dtype="float32")}


def is_copy(copy: Any, original: Any) -> bool:
    expected = original.astype(WIDENED.get(original.dtype.name, original.dtype.name))
    return (copy.dtype, copy.shape, copy.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


def check_safetensors(session: Session, arrays: dict[str, Any]) -> None:
    path, metadata = session.scratch / "original.safetensors", {"format": "pt", "note": 'a "quoted"\nü'}
    brain_floats = torch.randn(3, 2).bfloat16()
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    save_file(tensors | {"bfloat16": brain_floats}, path, metadata)
    copy = through_eagre(session, path)
    copies = load_file(copy)
    for name, array in arrays.items():
        session.expect(is_copy(copies[name].numpy(), array), f"safetensors: {name}")
    bits = copies["bfloat16"].view(torch.int16)
    session.expect(bits.equal(brain_floats.view(torch.int16)), "safetensors: bfloat16")
    with safe_open(copy, "pt") as file:
        session.expect(file.metadata() == metadata, "safetensors: metadata")


def check_numpy(session: Session, arrays: dict[str, Any]) -> None:
    grid = np.arange(24.0).reshape(2, 3, 4)
    arrays = arrays | {"Fortran order": np.asfortranarray(grid), "big-endian": grid.astype(">f4")}
    path = session.scratch / "original.npy"
    for name, array in arrays.items():
        np.save(path, array)
        session.expect(is_copy(np.load(through_eagre(session, path)), array), f"npy: {name}")
    path = path.with_suffix(".npz")
    for save in (np.savez, np.savez_compressed):
        save(path, **arrays)
        with np.load(through_eagre(session, path)) as copies:
            for name, array in arrays.items():
                session.expect(is_copy(copies[name], array), f"{save.__name__}: {name}")


def check_images(session: Session) -> None:
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(21, 34, 4), dtype="uint8"))
    for name in ("L.png", "LA.png", "RGB.png", "RGBA.png", "L.jpg", "RGB.jpg"):
        path = session.scratch / name
        image.convert(path.stem).save(path)
        copy = Image.open(through_eagre(session, path, ".png"))
        session.expect(is_copy(np.asarray(copy), np.asarray(Image.open(path))), f"image: {name}")


def check_files(session: Session) -> None:
    arrays = sample_arrays()
    check_safetensors(session, arrays)
    check_numpy(session, arrays)
    check_images(session)
    print(f"files: {len(arrays)} arrays through safetensors, .npy and .npz; PNG and JPEG images")
