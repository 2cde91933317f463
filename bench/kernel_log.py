#!/usr/bin/env python3
"""What a flood of jobs' Xids costs, on a fake node with eight GPUs.

Needs hyperfine, a release build, and the fake drivers of the dev build.
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path

from commands import median_ms

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.kernel import log, xid  # type: ignore[import] # noqa: E402
from support.machine import Machine  # type: ignore[import] # noqa: E402


def check_with(lines: int, folder: Path, program: Path) -> str:
    folder.mkdir()
    node = Machine(folder, "h100x8")
    log(node, *(xid([13, 31, 43, 45][n % 4], pid=1000 + n // 8) for n in range(lines)))
    words = ["env", *(f"{key}={value}" for key, value in node.env.items()), program]
    words += ["--config", os.devnull, "--sysroot", node.sysroot, "check", "--quick"]
    return shlex.join(map(str, words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    parser.add_argument("--lines", type=int, default=20_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        commands = [
            check_with(lines, scratch / str(lines), options.bin / "gpuinv")
            for lines in (options.lines, 0)
        ]
        flooded, clean = median_ms(commands, 30, 0, scratch)
    print(f"check --quick: {flooded:.0f} ms with {options.lines} Xids in the log,", end=" ")
    print(f"{clean:.0f} ms with none; ratio {flooded / clean:.2f}")


if __name__ == "__main__":
    main()
