#!/usr/bin/env python3
"""Times single ops under Eagre and libtorch and prints how many times faster Eagre is.

Small inputs have 32 x 32 elements and large ones 1024 x 1024. "backward" includes the forward
pass. libtorch counts at its best for each case (one thread or all, an allocator that keeps its
memory), and Eagre runs on all cores. Exits with 1 if the results differ, if a geometric mean is
below 1, or if a case takes more than twice libtorch's time.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass

from compare import CORES, KEEP_MEMORY

SIZES = ("small", "large")
COLUMNS = list(itertools.product(SIZES, ("forward", "backward"), ("contiguous", "transposed")))
CHECKSUM_TOLERANCE = 1e-3
SLOWEST_SPEEDUP = 0.5

# The op, and one of COLUMNS.
Case = tuple[str, tuple[str, str, str]]


@dataclass(frozen=True, order=True)
class Timing:
    microseconds: float
    checksum: float


def run(command: list[str], environment: dict[str, str]) -> dict[Case, Timing]:
    output = subprocess.check_output(command, env=os.environ | environment, text=True, timeout=600)
    return {
        (line["op"], (line["size"], line["pass"], line["layout"])): Timing(line["us"], line["checksum"])
        for line in map(json.loads, output.splitlines())
    }


def best_of(runs: list[dict[Case, Timing]]) -> dict[Case, Timing]:
    return {case: min(timings[case] for timings in runs) for case in runs[0]}


def print_table(cells: dict[Case, str]) -> None:
    width = max(10, *map(len, cells.values())) + 1
    for headings in zip(*COLUMNS, strict=True):
        print(" " * 15 + "".join(heading.rjust(width) for heading in headings))
    for op in dict.fromkeys(op for op, _ in cells):
        print(f"{op:15}" + "".join(cells.get((op, column), "").rjust(width) for column in COLUMNS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("eagre", help="bench/programs/ops.cpp built against Eagre")
    parser.add_argument("libtorch", help="the same built against libtorch")
    parser.add_argument("ops", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=float, default=0.01, help="for each case")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these counts")
    parser.add_argument("--times", action="store_true", help="print both times in microseconds instead")
    arguments = parser.parse_intermixed_args()

    options = [str(arguments.seconds), *arguments.ops]
    our_runs, peer_runs = [], []
    for _ in range(arguments.rounds):
        our_runs.append(run([arguments.eagre, str(CORES), *options], {}))
        peer_runs += [run([arguments.libtorch, str(count), *options], KEEP_MEMORY) for count in {1, CORES}]
    ours, peer = best_of(our_runs), best_of(peer_runs)
    if unknown := set(arguments.ops) - {op for op, _ in ours}:
        parser.error(f"unknown ops: {', '.join(sorted(unknown))}")
    speedups = {case: peer[case].microseconds / ours[case].microseconds for case in ours}

    if arguments.times:
        print_table({case: f"{ours[case].microseconds:.1f}/{peer[case].microseconds:.1f}" for case in ours})
    else:
        print_table({case: f"{speedup:.2f}" for case, speedup in speedups.items()})

    short = []
    for (op, column), speedup in speedups.items():
        if not math.isclose(ours[op, column].checksum, peer[op, column].checksum, rel_tol=CHECKSUM_TOLERANCE):
            short.append(f"{op} {' '.join(column)} differs")
        elif speedup < SLOWEST_SPEEDUP:
            short.append(f"{op} {' '.join(column)} {speedup:.2f}")
    for size in SIZES:
        mean = statistics.geometric_mean(value for (_, column), value in speedups.items() if size in column)
        print(f"geometric mean, {size}: {mean:.2f}x")
        if mean < 1:
            short.append(f"{size} mean {mean:.2f}")
    print(f"short: {', '.join(short) or 'none'}")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
