#!/usr/bin/env python3
"""Runs clang-tidy on sources, for scripts/lint. Headers are checked through the sources that include them.

Most of the time for one source goes to its headers, so the sources of a layer are first screened a dozen at a
time, as one concatenated file. A source that draws a report there, if only because its private names clash
with a neighbour's, is then checked alone, and that verdict counts.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Larger batches save little more, and clash more often.
BATCH_SIZE = 12

# Vector code is the same for each instruction set, so one pass over it is enough.
FLAGS = ("-std=c++20", "-w", "-ferror-limit=0", "-DHWY_COMPILE_ONLY_STATIC=")

# Roughly, the name that a line defines at the level of a namespace.
DEFINITION = re.compile(
    r"^(?!using namespace|namespace|template)(?:[a-zA-Z\[][^(={\n]*? )[*&]?(\w+)(?:[({;]| [={:]| final)",
    re.MULTILINE,
)

FINDING = re.compile(r"^(?=/\S+:\d+:\d+: error: )", re.MULTILINE)


@dataclass(frozen=True)
class Batch:
    sources: list[Path]
    flags: tuple[str, ...]


def preprocessor_flags(command: str) -> Iterator[str]:
    """The rest of a command may be meant for another compiler, as a precompiled header is."""
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            yield word + next(words)
        elif word.startswith(("-I", "-D")):
            yield word


def family_of(source: Path) -> tuple[str, ...]:
    """Its layer, or the layer that it tests. The headers of one family go together."""
    parts = source.relative_to(ROOT).parts
    return parts[:2] if parts[0] in ("tests", "tools", "bench") else parts[:1]


def names_in(source: Path) -> set[str]:
    """Those that another source could define too: none, if it has a namespace of its own name."""
    text = source.read_text()
    has_own_namespace = re.search(rf"^namespace \w+::{source.stem} ", text, re.MULTILINE)
    return set() if has_own_namespace else set(DEFINITION.findall(text))


def without_clashes(sources: list[Path]) -> list[list[Path]]:
    """Puts each source in the first group that has room, and defines none of its names."""
    groups: list[tuple[list[Path], set[str]]] = []
    for source in sources:
        names = names_in(source)
        group = next((g for g in groups if len(g[0]) < BATCH_SIZE and names.isdisjoint(g[1])), None)
        if group is None:
            groups.append(group := ([], set()))
        group[0].append(source)
        group[1].update(names)
    return [members for members, _ in groups]


def batches(sources: set[Path]) -> Iterator[Batch]:
    """A source that this configuration does not compile, such as one that needs MPI, is left out."""
    commands = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    by_source = {Path(entry["file"]).resolve(): entry["command"] for entry in commands}
    alike = defaultdict(list)
    for source in sorted(sources & by_source.keys()):
        alike[family_of(source), tuple(preprocessor_flags(by_source[source]))].append(source)
    for (_, flags), family in alike.items():
        for members in without_clashes(family):
            yield Batch(members, (*flags, *sorted({f"-iquote{source.parent}" for source in members})))


def findings_in(program: str, file: Path, flags: tuple[str, ...]) -> list[str]:
    """Each begins with its path and line."""
    command = [program, f"--config-file={ROOT / '.clang-tidy'}", "--quiet", str(file), "--", *FLAGS, *flags]
    result = subprocess.run(command, text=True, capture_output=True, check=False)
    findings = FINDING.split(result.stdout)[1:]
    if result.returncode != 0 and not findings:
        raise RuntimeError(f"clang-tidy failed on {file}:\n{result.stdout}{result.stderr}")
    return findings


def check(program: str, batch: Batch) -> list[str]:
    if len(batch.sources) == 1:
        return findings_in(program, batch.sources[0], batch.flags)

    texts = [source.read_text() + "\n" for source in batch.sources]
    last_lines = list(accumulate(text.count("\n") for text in texts))
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "batch.cpp")
        whole.write_text("".join(texts))
        screened = findings_in(program, whole, batch.flags)

    findings, suspects = [], set()
    for finding in screened:
        lines = re.findall(rf"{re.escape(str(whole))}:(\d+):", finding)
        suspects |= {batch.sources[bisect_left(last_lines, int(line))] for line in lines}
        if lines:
            continue
        if "[clang-diagnostic-error]" in finding:
            suspects |= set(batch.sources)  # The headers of two of them may clash.
        else:
            findings.append(finding)
    return findings + [
        finding for source in suspects for finding in findings_in(program, source, batch.flags)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the clang-tidy to run")
    parser.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()

    work = batches({file.resolve() for file in arguments.files})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda batch: check(arguments.program, batch), work)
        by_place = {finding.partition("\n")[0]: finding for result in results for finding in result}
    print(*(by_place[place] for place in sorted(by_place)), sep="", end="")
    return 1 if by_place else 0


if __name__ == "__main__":
    sys.exit(main())
