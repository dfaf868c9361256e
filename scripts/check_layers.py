#!/usr/bin/env python3
"""Checks that each folder includes only the layers below it and the dependencies that are its own."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

LAYERS = ("core", "ir", "ops", "grad", "engine", "nn", "optim", "data", "io", "distributed")

# The toolkit is built on the public API. These are the only internals that it may include.
TOOLKIT = LAYERS[LAYERS.index("nn") :]
TOOLKIT_INTERNALS = dict.fromkeys(TOOLKIT, ("core/failure.hpp",)) | {
    "optim": ("core/failure.hpp", "ops/"),
    "io": ("core/failure.hpp", "core/plain_text.hpp"),
}

# How the name of a dependency's header begins, and the folders that may include it.
DEPENDENCIES = {
    ("tbb/", "oneapi/tbb"): ("src/core/",),
    ("dnnl", "oneapi/dnnl", "omp.h", "Eigen/", "unsupported/Eigen/", "hwy/"): ("src/ops/kernels/",),
    ("zlib.h", "png.h", "jpeglib.h", "jerror.h", "nlohmann/", "fast_float/"): ("src/data/", "src/io/"),
    ("mpi.h",): ("src/distributed/",),
}

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
STANDARD_HEADER = re.compile(r"[a-z_]+")


def includes(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield number, match[1]


def layer_of(header: str) -> str | None:
    """The layer that a header belongs to; eagre/nn.hpp and eagre/nn/... belong to nn."""
    if header.startswith("eagre/"):
        name = header.split("/")[1].removesuffix(".hpp")
        return name if name in TOOLKIT else None
    folder = header.split("/")[0]
    return folder if folder in LAYERS else None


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
    own, other = file.split("/")[1], layer_of(header)
    if own not in LAYERS:
        return f"src/{own} is not a layer"
    if ".." in header:
        return "includes are written from src/ or include/"
    if other is None or other == own:
        return None
    if LAYERS.index(other) > LAYERS.index(own):
        return f"{other} is above {own}"
    if own in TOOLKIT and other not in TOOLKIT and not header.startswith(TOOLKIT_INTERNALS[own]):
        return f"{own} is built on the public API"
    return None


def fault(file: str, header: str) -> str | None:
    if file == "include/eagre/eigen.hpp" and header.startswith("Eigen/"):
        return None  # A program opts in to this header, and supplies Eigen itself.
    if file.startswith("include/"):
        return public_fault(header)
    return dependency_fault(file, header) or layer_fault(file, header)


def main() -> int:
    paths = sorted(path for folder in ("include", "src") for path in (ROOT / folder).rglob("*.[ch]pp"))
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
