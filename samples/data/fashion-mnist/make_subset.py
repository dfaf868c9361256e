#!/usr/bin/env python3
"""Writes the first 6,000 training and 1,000 test examples of Fashion-MNIST into this script's folder."""

import argparse
import gzip
import math
import struct
from pathlib import Path

COUNTS = {"train": 6000, "t10k": 1000}


def first_rows(idx: bytes, count: int) -> bytes:
    """An IDX file of bytes, cut to the first `count` rows."""
    rank = idx[3]
    header_length = 4 + 4 * rank
    row_length = math.prod(struct.unpack(f">{rank - 1}I", idx[8:header_length]))
    return idx[:4] + struct.pack(">I", count) + idx[8 : header_length + count * row_length]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a folder with the four published .gz files")
    source = parser.parse_args().source
    for part, count in COUNTS.items():
        for name in (f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz"):
            subset = first_rows(gzip.decompress((source / name).read_bytes()), count)
            Path(__file__).with_name(name).write_bytes(gzip.compress(subset, mtime=0))


if __name__ == "__main__":
    main()
