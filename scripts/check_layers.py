#!/usr/bin/env python3
"""Checks that each folder includes only what precedes it, and the dependencies that are its own."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The layers in order, each with its rooms in order. The subfolders of a layer without rooms are of one rank.
LAYERS = {
    "core": (),
    "ir": (),
    "kernels": (
        "simd",
        "onednn",
        "loop",
        "reduce",
        "fused",
        "product",
        "linalg",
        "fourier",
        "convolution",
        "pool",
        "norm",
    ),
    "ops": (),
    "grad": (),
    "engine": ("record", "plan", "backward", "custom"),
    "transforms": ("jit", "vmap", "linearize"),
    "inspect": (),
    "toolkit": ("nn", "optim", "data", "io", "distributed", "onnx", "torch"),
}
PLACES = [f"{layer}/{room}".rstrip("/") for layer, rooms in LAYERS.items() for room in rooms or ("",)]

# The public headers that only a place from this one on may include. Any place may include the others.
PUBLIC_PLACES = {
    "custom_op": "engine/custom",
    "jit": "transforms/jit",
    "control_flow": "transforms/jit",
    "transforms": "transforms/vmap",
    "inspect": "inspect",
    "listing": "inspect",
    "profiler": "inspect",
} | {room: f"toolkit/{room}" for room in LAYERS["toolkit"]}

# The toolkit is built on the public API. These are the only internals that it may include.
TOOLKIT_INTERNALS = {
    "core/failure.hpp": ("toolkit/",),
    "core/plain_text.hpp": ("toolkit/io/",),
    "kernels/loop/parameter_update.hpp": ("toolkit/optim/",),
    "ops/domain.hpp": ("toolkit/nn/",),
    "ops/elementwise/gate.hpp": ("toolkit/nn/",),
    "ops/in_place.hpp": ("toolkit/optim/",),
    # The enumerations that the attributes of primitives hold.
    "kernels/reduce/fold.hpp": ("toolkit/onnx/rules/",),
    "ops/indexing/selection.hpp": ("toolkit/onnx/rules/",),
    "ops/normalization/norm.hpp": ("toolkit/onnx/rules/",),
    "ops/watcher.hpp": ("toolkit/nn/module/",),
}

# How the name of a dependency's header begins, and the folders that may include it.
DEPENDENCIES = {
    ("tbb/", "oneapi/tbb"): ("core/",),
    ("dnnl", "oneapi/dnnl", "omp.h", "Eigen/", "unsupported/Eigen/", "hwy/"): ("kernels/",),
    ("zlib.h", "zip.h", "png.h", "jpeglib.h", "jerror.h", "libexif/", "iconv.h", "fast_float/"): (
        "toolkit/io/",
    ),
    ("nlohmann/",): ("inspect/", "toolkit/io/"),
    ("utf8proc.h",): ("core/plain_text", "toolkit/io/"),
    ("mpi.h",): ("toolkit/distributed/",),
    ("onnx/", "google/protobuf/", "absl/"): ("toolkit/onnx/proto.hpp",),
}

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
STANDARD_HEADER = re.compile(r"[a-z_]+")


def includes(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield number, match[1]


def place_of(path: str) -> str | None:
    """The layer or room of a file. eagre/nn.hpp and eagre/nn/... belong to toolkit/nn."""
    if path.startswith("eagre/"):
        return PUBLIC_PLACES.get(path.split("/")[1].removesuffix(".hpp"))
    return next((place for place in PLACES if path.startswith(place + "/")), None)


def public_fault(header: str) -> str | None:
    if header.startswith("eagre/") or STANDARD_HEADER.fullmatch(header):
        return None
    return "a public header includes only public and standard headers"


def dependency_fault(file: str, header: str) -> str | None:
    for beginnings, folders in DEPENDENCIES.items():
        if header.startswith(beginnings) and not file.startswith(folders):
            return f"only {' and '.join(folders)} may include this dependency"
    return None


def layer_fault(file: str, header: str) -> str | None:
    own, other = place_of(file), place_of(header)
    if own is None:
        return "this file is in none of the rooms of its layer"
    if ".." in header:
        return "includes are written from the top of the tree, or from include/"
    if other is None:
        return None
    if PLACES.index(other) > PLACES.index(own):
        return f"{other} comes after {own}"
    is_internal = not header.startswith(("eagre/", "toolkit/"))
    if own.startswith("toolkit/") and is_internal and not file.startswith(TOOLKIT_INTERNALS.get(header, ())):
        return "the toolkit is built on the public API"
    return None


def fault(file: str, header: str) -> str | None:
    if file == "include/eagre/eigen.hpp" and header.startswith("Eigen/"):
        return None  # A program opts in to this header, and supplies Eigen itself.
    is_ours = header.startswith(("eagre/", *(f"{layer}/" for layer in LAYERS)))
    if is_ours and not (ROOT / header).exists() and not (ROOT / "include" / header).exists():
        return "there is no such file"
    if file.startswith("include/"):
        return public_fault(header)
    return dependency_fault(file, header) or layer_fault(file, header)


def main() -> int:
    paths = sorted(path for folder in ("include", *LAYERS) for path in (ROOT / folder).rglob("*.[ch]pp"))
    count = 0
    for path in paths:
        file = path.relative_to(ROOT).as_posix()
        for number, header in includes(path):
            if reason := fault(file, header):
                print(f"{file}:{number}: {header}: {reason}")
                count += 1
    print(f"{len(paths)} files checked, {count} includes out of place")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
