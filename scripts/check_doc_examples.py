#!/usr/bin/env python3
"""Compiles the C++ examples in README.md and docs/, or in the Markdown files given.

An example is a block fenced as `cpp`: a whole program with `main`, or statements that work
inside a function after `#include <eagre/eagre.hpp>`. Errors point at the Markdown file's lines.
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FENCED = re.compile(r"^[ \t]*```cpp[ \t]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^[ \t]*#include.*$", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    code: str

    @property
    def is_program(self) -> bool:
        return re.search(r"\bint main\(", self.code) is not None

    def located(self, code: str) -> str:
        return f'#line {self.line} "{self.page}"\n{code}'

    def as_function(self) -> str:
        return f"void example_{self.line}() {{\n{self.located(INCLUDE.sub('', self.code))}}}"


def examples_in(page: Path) -> list[Example]:
    text = page.read_text()
    return [
        Example(page, text.count("\n", 0, block.start(1)) + 1, block[1]) for block in FENCED.finditer(text)
    ]


def translation_units(examples: list[Example]) -> Iterator[str]:
    """One for each program, and one for all of a page's other examples."""
    yield from (example.located(example.code) for example in examples if example.is_program)
    if fragments := [example for example in examples if not example.is_program]:
        includes = [line for fragment in fragments for line in INCLUDE.findall(fragment.code)]
        yield "\n".join(["#include <eagre/eagre.hpp>", *includes, *map(Example.as_function, fragments)])


def compiles(source: str) -> bool:
    compiler = os.environ.get("CXX", "c++")
    folders = [f"-I{ROOT / folder}" for folder in ("include", "toolkit/torch/include")]
    command = [compiler, "-std=c++20", "-fsyntax-only", *folders, "-xc++", "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    print(result.stderr, end="", file=sys.stderr)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path)
    pages = parser.parse_args().pages or [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]

    by_page = [examples_in(page) for page in pages]
    sources = [source for examples in by_page for source in translation_units(examples)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = all(list(pool.map(compiles, sources)))
    print(f"{sum(map(len, by_page))} examples in {len(pages)} pages: {'all compile' if passed else 'failed'}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
