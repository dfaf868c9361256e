"""Runs Eagre's programs, and counts the comparisons."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Session:
    programs: Path
    models: Path
    scratch: Path
    passed: int = 0
    failed: int = 0

    def run(self, program: str, *arguments: object, **environment: str) -> str:
        command = [str(self.programs / program), *map(str, arguments)]
        result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(f"{' '.join(command)} ended with status {result.returncode}\n{result.stderr}")
        return result.stdout

    def ask(self, *arguments: object, **environment: str) -> str:
        return self.run("eagre-pytorch-check", *arguments, **environment)

    def replay(self, cases: Path) -> None:
        """Runs recorded cases, eagerly and under jit."""
        for mode in ([], ["--jit"]):
            command = [str(self.programs / "eagre-conformance"), *mode, str(cases)]
            result = subprocess.run(command, capture_output=True, text=True)
            print(f"{' '.join([cases.stem, *mode])}: {result.stdout}", end="")
            self.expect(result.returncode == 0, f"{' '.join(command)}\n{result.stderr}")

    def folder(self, name: str) -> Path:
        (self.scratch / name).mkdir(parents=True, exist_ok=True)
        return self.scratch / name

    def expect(self, holds: bool, fault: str) -> None:
        if holds:
            self.passed += 1
        else:
            self.failed += 1
            print(f"FAILED {fault}")
