"""Writes this folder's files with NumPy, safetensors and Pillow, so that the readers meet real writers."""

from pathlib import Path

import numpy as np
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
