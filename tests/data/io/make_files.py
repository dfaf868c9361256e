"""Writes this folder's files with NumPy, safetensors, Pillow and PyTorch, the real writers."""

import gzip
from argparse import Namespace
from collections import OrderedDict
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.numpy import save_file

FOLDER = Path(__file__).parent

counts = np.arange(6).reshape(2, 3)
arrays = {
    "f4": counts.astype("<f4") / 2,
    "f2": counts.astype("<f2") / 2,
    "i1": -counts.astype("i1"),
    "u2": counts.astype("u2") * 10000,
    "flags": counts % 2 == 1,
    "scalar": np.array(7),
    "empty": np.zeros((0, 3)),
}
save_file(arrays, FOLDER / "arrays.safetensors", metadata={"format": "np"})
np.savez(FOLDER / "stored.npz", allow_pickle=False, **arrays)
np.savez_compressed(FOLDER / "deflated.npz", allow_pickle=False, **arrays)
np.save(FOLDER / "big_endian_column_major.npy", np.asfortranarray(counts.astype(">f8")))

# Red grows to the right and green downwards.
rows, columns = np.mgrid[:12, :16]
ramp = Image.fromarray(np.stack([columns * 8, rows * 8, rows * 0 + 200], -1).astype("u1"))
ramp.quantize(256, dither=Image.Dither.NONE).save(FOLDER / "palette.png")
Image.fromarray((columns * 8 * 257).astype("u2")).save(FOLDER / "gray16.png")
ramp.save(FOLDER / "baseline.jpg", quality=95, subsampling=0)
ramp.save(FOLDER / "progressive.jpg", quality=95, subsampling=0, progressive=True)
ramp.convert("CMYK").save(FOLDER / "cmyk.jpg", quality=95)

samples = b"\0\0\x0b\2\0\0\0\2\0\0\0\3" + counts.astype(">i2").tobytes()
(FOLDER / "counts.idx").write_bytes(samples)
(FOLDER / "counts.idx.gz").write_bytes(gzip.compress(samples, mtime=0))

# A training checkpoint, whose model has views of one storage at several offsets and strides.
grid = torch.arange(24.0).reshape(4, 6)
model = OrderedDict(
    whole=grid, transposed=grid.t(), window=grid[1:3, 2::2], repeated=grid[3, :2].expand(2, 2)
)
model["parameter"] = torch.nn.Parameter(torch.tensor([1.5, -2], dtype=torch.bfloat16))
others = {"scalar": torch.tensor(7), "empty": torch.zeros(0, 3), "i1": -torch.arange(3, dtype=torch.int8)}
run = {"model": model, "state": {0: [others]}, "epoch": 3, "lr": 0.1, "name": "é", "tied": grid}
torch.save(run, FOLDER / "run.pt")
torch.save(run, FOLDER / "run_protocol4.pt", pickle_protocol=4)
torch.save(run, FOLDER / "run_before_zip.pt", _use_new_zipfile_serialization=False)
odd = {"u2": torch.tensor([60000], dtype=torch.uint16), "complex": torch.ones(1, dtype=torch.complex64)}
torch.save(odd | {"negated": torch.ones(1)._neg_view()}, FOLDER / "odd_types.pt")
torch.save({"weight": grid, "arguments": Namespace(lr=0.1)}, FOLDER / "with_object.pt")
