#!/usr/bin/env python3
"""Shows, for each workload, what plans and threads each give, and what the first steps cost."""

import argparse
import json
import os
import subprocess

from compare import CORES

# The products and convolutions of one step, counted by their definition, where they dominate.
GFLOP = {"cnn": 1.6, "gpt": 5.5, "wide_mlp": 2.45, "resnet20": 7.8}
SETTINGS = ((CORES, "auto"), (CORES, "never"), (1, "auto"))


def run(program: str, workload: str, threads: int, plans: str, seconds: float) -> tuple[float, float]:
    """The milliseconds of a steady step, and of the first six together."""
    command = [program, workload, str(threads), str(seconds)]
    report = json.loads(subprocess.check_output(command, env=os.environ | {"EAGRE_PLANS": plans}))
    return report["step_ms"], report["warm_up_ms"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("eagre", help="the driver built against Eagre")
    parser.add_argument("peak", help="bench/programs/peak.cpp, built")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these counts")
    parser.add_argument("--seconds", type=float, default=0.4)
    arguments = parser.parse_args()

    peak = float(subprocess.check_output([arguments.peak]))
    print(f"peak: {peak:.0f} GFLOP/s")
    print(f"{'workload':12} {'ms':>9} {'no plans':>9} {'1 thread':>9} {'first six':>9} {'of peak':>8}")
    for name in subprocess.check_output([arguments.eagre], text=True).split():
        rounds = [
            [run(arguments.eagre, name, threads, plans, arguments.seconds) for threads, plans in SETTINGS]
            for _ in range(arguments.rounds)
        ]
        (step, first_six), (unplanned, _), (alone, _) = map(min, zip(*rounds, strict=True))
        share = f"{GFLOP[name] * 1e3 / step / peak:.0%}" if name in GFLOP else ""
        print(f"{name:12} {step:9.3f} {unplanned:9.3f} {alone:9.3f} {first_six:9.1f} {share:>8}", flush=True)


if __name__ == "__main__":
    main()
