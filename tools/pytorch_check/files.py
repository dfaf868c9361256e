"""What PyTorch, safetensors, numpy and Pillow write, Eagre reads and writes back, and they read again."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from safetensors import safe_open
from safetensors.torch import load_file, load_model, save_file, save_model
from session import Session

SHAPES = ((), (0, 3), (5,), (2, 3, 4))
KEPT = ("bool", "uint8", "int32", "int64", "float16", "float32", "float64", "complex64")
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


def expect_same(session: Session, copies: Any, originals: Any, subject: str) -> None:
    session.expect(copies.keys() == originals.keys(), f"{subject}: keys")
    for name in copies.keys() & originals.keys():
        copy, original = copies[name], originals[name].detach()
        if original.dtype == torch.bfloat16:
            copy, original = copy.view(torch.int16).int(), original.view(torch.int16)
        session.expect(is_copy(copy.numpy(), original.numpy()), f"{subject}: {name}")


def check_pickles(session: Session, arrays: dict[str, Any]) -> None:
    grid = torch.randn(6, 8)
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()} | {
        "grid": grid,
        "transposed": grid.t(),
        "window": grid[1:5:2, 3:],
        "repeated": grid[2].expand(3, 8),
        "channels last": torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
        "parameter": torch.nn.Parameter(grid.bfloat16()),
        "with attribute": grid + 1,
    }
    vars(tensors["with attribute"])["note"] = 1
    path = session.scratch / "original.pt"
    settings: list[dict[str, Any]] = [{}, {"pickle_protocol": 5}, {"_use_new_zipfile_serialization": False}]
    for setting in settings:
        for has_checksums in (True, False):
            torch.serialization.set_crc32_options(has_checksums)
            torch.save(tensors, path, **setting)
            copy = through_eagre(session, path)
            expect_same(session, torch.load(copy, weights_only=True), tensors, f"torch.save {setting}")
    torch.serialization.set_crc32_options(True)
    expect_same(session, torch.load(copy, weights_only=True, mmap=True), tensors, "torch.load with mmap")

    torch.save(tensors, path)
    deflated = path.with_stem("deflated")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(deflated, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    expect_same(session, torch.load(through_eagre(session, deflated)), tensors, "a deflated archive")


def tied_model() -> Any:
    layers = {"table": torch.nn.Embedding(5000, 1024), "filter": torch.nn.Conv2d(32, 64, 3)}
    model = torch.nn.ModuleDict(layers | {"head": torch.nn.Linear(1024, 5000)})
    model["head"].weight = model["table"].weight
    return model


def check_module_files(session: Session) -> None:
    model, folder = tied_model().to(memory_format=torch.channels_last), session.folder("tied")
    optimizer = torch.optim.AdamW(model["filter"].parameters())
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [3])
    model["filter"](torch.randn(1, 32, 3, 3)).sum().backward()
    optimizer.step()
    parts = {"model": model, "optimizer": optimizer, "schedule": schedule}
    run = {name: part.state_dict() for name, part in parts.items()}
    torch.save(run | {"epoch": 3, "random": torch.get_rng_state()}, folder / "run.pth")
    save_model(model.to(memory_format=torch.contiguous_format), str(folder / "model.safetensors"))

    state, sharded = model.state_dict(), session.folder("sharded")
    shards = {key: f"pytorch_model-{number}.bin" for number, key in enumerate(state)}
    for key, shard in shards.items():
        torch.save({key: state[key]}, sharded / shard)
    (sharded / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": shards}))

    for source, prefix in ((folder / "run.pth", "model."), (folder, ""), (sharded, "")):
        session.ask("tied", source, prefix, session.scratch / "tied.pt")
        expect_same(session, torch.load(session.scratch / "tied.pt", weights_only=True), state, source.name)
    session.ask("tied", folder, "", session.scratch / "tied.safetensors")
    copy = tied_model()
    load_model(copy, session.scratch / "tied.safetensors")
    expect_same(session, copy.state_dict(), state, "load_model")


def check_images(session: Session) -> None:
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(21, 34, 4), dtype="uint8"))
    for name in ("L.png", "LA.png", "RGB.png", "RGBA.png", "L.jpg", "RGB.jpg"):
        path = session.scratch / name
        image.convert(path.stem).save(path)
        copy = Image.open(through_eagre(session, path, ".png"))
        session.expect(is_copy(np.asarray(copy), np.asarray(Image.open(path))), f"image: {name}")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for name in ("turned.png", "turned.jpg"):
            path = session.scratch / name
            image.convert("RGB").save(path, exif=exif)
            copy, upright = Image.open(through_eagre(session, path, ".png")), Image.open(path)
            ImageOps.exif_transpose(upright, in_place=True)
            session.expect(is_copy(np.asarray(copy), np.asarray(upright)), f"{name}: {orientation}")


def check_files(session: Session) -> None:
    arrays = sample_arrays()
    check_safetensors(session, arrays)
    check_numpy(session, arrays)
    check_pickles(session, arrays)
    check_module_files(session)
    check_images(session)
    print(f"files: {len(arrays)} arrays through safetensors, .npy, .npz and .pt; modules; images")
